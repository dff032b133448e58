package io.lockonce.samples.payments;

import io.lockonce.idempotent.Idempotent;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.modulith.events.ApplicationModuleListener;
import org.springframework.stereotype.Component;

@Component
class Shipping {

    private final JdbcTemplate jdbc;

    Shipping(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /**
     * The outbox marks an event as complete only after this has committed, so a crash can deliver it again. The key is
     * shared, because only the first delivery inherits the buyer's credentials.
     */
    @ApplicationModuleListener
    @Idempotent(name = "ship", key = "#event.order", shared = true)
    public void on(PaymentBooked event) {
        jdbc.update("insert into shipment values (?)", event.order());
    }
}
