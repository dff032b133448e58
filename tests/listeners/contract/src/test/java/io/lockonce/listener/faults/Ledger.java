package io.lockonce.listener.faults;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** What the consumer's listeners do with an event. */
public class Ledger {
    private final JdbcTemplate jdbc;

    Ledger(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /** Leaves an effect, however often it is called. */
    public void book(Event event) {
        jdbc.update("INSERT INTO effect (id, value) VALUES (?, ?)", event.id(), event.value());
    }

    /** What an application would write without Lockonce. */
    @Transactional
    public void bookOnce(Event event) {
        if (jdbc.update("INSERT INTO seen (id) VALUES (?) ON CONFLICT DO NOTHING", event.id()) == 1) {
            book(event);
        }
    }
}
