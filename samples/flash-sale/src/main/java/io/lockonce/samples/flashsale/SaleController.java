package io.lockonce.samples.flashsale;

import io.lockonce.lock.spring.DistributedLock;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A sale from segmented stock, with one item for each buyer. */
@RestController
class SaleController {

    private final JdbcClient database;
    private final SegmentedStock stock;

    SaleController(JdbcClient database, SegmentedStock stock) {
        this.database = database;
        this.stock = stock;
    }

    /** Locks the buyer too, whose requests may get different segments. This lock is always taken first. */
    @PostMapping("/sales/{id}/buy")
    @DistributedLock(name = "buyer", key = "#id + ':' + #buyer", waitTime = "30s")
    ResponseEntity<String> buy(@PathVariable long id, @RequestParam String buyer) {
        long bought = database.sql("SELECT COUNT(*) FROM sale WHERE product_id = ? AND buyer = ?")
                .params(id, buyer)
                .query(Long.class)
                .single();
        if (bought > 0) {
            return ResponseEntity.status(HttpStatus.CONFLICT).body("one item each\n");
        }
        return stock.sellOne(id, buyer)
                .map(segment -> ResponseEntity.status(HttpStatus.CREATED).body("sold from segment " + segment + "\n"))
                .orElseGet(() -> ResponseEntity.status(HttpStatus.GONE).body("sold out\n"));
    }

    @PostMapping("/sales/{id}/restock")
    ResponseEntity<String> restock(@PathVariable long id, @RequestParam int units) {
        if (units <= 0) {
            return ResponseEntity.badRequest().body("units must be positive\n");
        }
        stock.restock(id, units);
        return ResponseEntity.ok("restocked\n");
    }
}
