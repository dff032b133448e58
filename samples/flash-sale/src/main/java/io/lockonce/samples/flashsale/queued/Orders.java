package io.lockonce.samples.flashsale.queued;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.context.annotation.Profile;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

/** The orders in the database, which has the last word on the stock. */
@Service
@Profile("queued")
class Orders {

    record Sale(long id, int units) {}

    record Row(long id, String buyer, Order.Status status) {}

    private final JdbcClient database;

    Orders(JdbcClient database) {
        this.database = database;
    }

    /** Returns false if the sale exists. */
    public boolean openSale(long id, int units) {
        try {
            database.sql("INSERT INTO flash_sale (id, units, remaining) VALUES (?, ?, ?)")
                    .params(id, units, units)
                    .update();
            return true;
        } catch (DuplicateKeyException e) {
            return false;
        }
    }

    /**
     * A stream delivers an order again if its consumer has died, so the record makes this run once.
     * After a loss of data, Redis may accept an order too many. That one is written as cancelled.
     */
    @Idempotent(name = "write-order", key = "#order.id")
    public void write(Order order) {
        // The row lock is all that is needed here, since the work is one transaction.
        int remaining = database.sql("SELECT remaining FROM flash_sale WHERE id = ? FOR UPDATE")
                .param(order.saleId())
                .query(Integer.class)
                .optional()
                .orElse(0);
        boolean stands = remaining > 0
                && database.sql("SELECT id FROM flash_order WHERE sale_id = ? AND buyer = ? AND status <> 'CANCELLED'")
                        .params(order.saleId(), order.buyer())
                        .query(Long.class)
                        .list()
                        .isEmpty();
        if (stands) {
            addStock(order.saleId(), -1);
        }
        database.sql("INSERT INTO flash_order (id, sale_id, buyer, status) VALUES (?, ?, ?, ?)")
                .params(
                        order.id(),
                        order.saleId(),
                        order.buyer(),
                        (stands ? Order.Status.UNPAID : Order.Status.CANCELLED).name())
                .update();
    }

    /** The transition is all the work here. A real shop would book the payment in this method. */
    @IdempotentTransition(machine = "order", id = "#id", to = "PAID")
    public void pay(long id) {}

    /** Of a payment and a cancellation that race, one runs, and the other gets a conflict. */
    @IdempotentTransition(machine = "order", id = "#id", to = "CANCELLED")
    public void cancel(long saleId, long id) {
        addStock(saleId, 1);
    }

    public List<Sale> sales() {
        return database.sql("SELECT id, units FROM flash_sale")
                .query(Sale.class)
                .list();
    }

    public List<Long> unpaidFor(Duration time, long saleId) {
        return database.sql("SELECT id FROM flash_order WHERE sale_id = ? AND status = 'UNPAID' AND written_at <= ?")
                .params(saleId, OffsetDateTime.now(ZoneOffset.UTC).minus(time))
                .query((row, number) -> row.getLong(1))
                .list();
    }

    public List<Row> of(long saleId) {
        return database.sql("SELECT id, buyer, status FROM flash_order WHERE sale_id = ?")
                .param(saleId)
                .query(Row.class)
                .list();
    }

    private void addStock(long saleId, int units) {
        database.sql("UPDATE flash_sale SET remaining = remaining + ? WHERE id = ?")
                .params(units, saleId)
                .update();
    }
}
