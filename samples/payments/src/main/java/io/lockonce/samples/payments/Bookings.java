package io.lockonce.samples.payments;

import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

@Component
class Bookings {

    private final JdbcTemplate jdbc;
    private final ApplicationEventPublisher events;

    Bookings(JdbcTemplate jdbc, ApplicationEventPublisher events) {
        this.jdbc = jdbc;
        this.events = events;
    }

    /** Spring Modulith writes the event to its outbox table, in the same transaction as the booking. */
    Receipt book(Order order, String charge) {
        jdbc.update("insert into booking values (?, ?, ?)", order.number(), charge, order.cents());
        events.publishEvent(new PaymentBooked(order.number()));
        return new Receipt(order.number(), charge, order.cents());
    }
}
