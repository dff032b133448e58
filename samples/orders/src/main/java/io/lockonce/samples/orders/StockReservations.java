package io.lockonce.samples.orders;

import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.StateMachine;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The stock's part in a TCC transaction. Its coordinator may repeat each phase, and a cancel may overtake its try. */
@RestController
@RequestMapping("/reservations/{id}")
class StockReservations {

    enum Phase {
        TRIED,
        CONFIRMED,
        CANCELLED
    }

    record Item(String sku, int quantity) {}

    private final JdbcClient database;

    StockReservations(JdbcClient database) {
        this.database = database;
    }

    @Bean
    static StateMachine<Phase> reservationMachine() {
        return StateMachine.builder("reservation", Phase.class)
                .table("reservation")
                .allowFromNoRow(Phase.TRIED)
                .allow(Phase.TRIED, Phase.CONFIRMED)
                .allow(Phase.TRIED, Phase.CANCELLED)
                .rememberFromNoRow(Phase.CANCELLED)
                .build();
    }

    @PostMapping("/try")
    @IdempotentTransition(machine = "reservation", id = "#id", to = "TRIED")
    public void reserve(@PathVariable String id, @RequestBody Item item) {
        if (item.quantity() < 1 || !move(item, -1, 1)) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "That quantity is not in stock.");
        }
        database.sql("INSERT INTO reservation (id, sku, quantity) VALUES (?, ?, ?)")
                .params(id, item.sku(), item.quantity())
                .update();
    }

    @PostMapping("/confirm")
    @IdempotentTransition(machine = "reservation", id = "#id", to = "CONFIRMED")
    public void confirm(@PathVariable String id) {
        move(reserved(id), 0, -1);
    }

    /** Runs only after a try that has committed, so there is always something to give back. */
    @PostMapping("/cancel")
    @IdempotentTransition(machine = "reservation", id = "#id", to = "CANCELLED")
    public void cancel(@PathVariable String id) {
        move(reserved(id), 1, -1);
    }

    private Item reserved(String id) {
        return database.sql("SELECT sku, quantity FROM reservation WHERE id = ?")
                .param(id)
                .query(Item.class)
                .single();
    }

    /** Adds the quantity to each count, times that count's sign, and tells whether enough was available. */
    private boolean move(Item item, int availableSign, int reservedSign) {
        return database.sql("""
                                UPDATE stock SET available = available + :available, reserved = reserved + :reserved
                                WHERE sku = :sku AND available + :available >= 0""")
                        .param("available", availableSign * item.quantity())
                        .param("reserved", reservedSign * item.quantity())
                        .param("sku", item.sku())
                        .update()
                == 1;
    }
}
