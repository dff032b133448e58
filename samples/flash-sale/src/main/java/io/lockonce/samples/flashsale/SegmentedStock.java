package io.lockonce.samples.flashsale;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.spring.DistributedLock;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** A product's stock, split over several rows so that several buyers are served at once. */
@Service
class SegmentedStock {

    private static final int SEGMENTS = 8;

    private final JdbcClient database;

    SegmentedStock(JdbcClient database) {
        this.database = database;
    }

    /** Returns the segment that had an item. If it returns empty, Lockonce calls it again on another segment. */
    @DistributedLock(name = "stock", key = "#productId", segments = SEGMENTS, anySegment = true, waitTime = "30s")
    @Transactional
    public Optional<Integer> sellOne(long productId, String buyer) {
        int segment = LockHandle.current().segment();
        int units = units(productId, segment);
        if (units == 0) {
            return Optional.empty();
        }
        database.sql("INSERT INTO sale (product_id, buyer) VALUES (?, ?)")
                .params(productId, buyer)
                .update();
        setUnits(productId, segment, units - 1);
        return Optional.of(segment);
    }

    /** Adds items evenly. It moves none between segments, or a buyer who tries each in turn could miss them all. */
    @DistributedLock(name = "stock", key = "#productId", segments = SEGMENTS, allSegments = true)
    @Transactional
    public void restock(long productId, int added) {

        for (int segment = 0; segment < SEGMENTS; segment++) {
            int share = added / SEGMENTS + (segment < added % SEGMENTS ? 1 : 0);
            setUnits(productId, segment, Math.addExact(units(productId, segment), share));
        }
    }

    private int units(long productId, int segment) {
        return database.sql("SELECT units FROM stock_segment WHERE product_id = ? AND segment = ?")
                .params(productId, segment)
                .query(Integer.class)
                .optional()
                .orElse(0);
    }

    private void setUnits(long productId, int segment, int units) {
        if (database.sql("UPDATE stock_segment SET units = ? WHERE product_id = ? AND segment = ?")
                        .params(units, productId, segment)
                        .update()
                == 0) {
            database.sql("INSERT INTO stock_segment (units, product_id, segment) VALUES (?, ?, ?)")
                    .params(units, productId, segment)
                    .update();
        }
    }
}
