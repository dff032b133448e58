package io.lockonce.listener.faults;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Compares what a run has left in the database with the events that were sent. */
final class Checker {
    private final Database database;
    private final List<String> violations = new ArrayList<>();

    Checker(Database database) {
        this.database = database;
    }

    /** Checks that each event has one effect, and that there is no other. */
    void checkEffects(Collection<Event> sent) {
        Set<Event> missing = new HashSet<>(sent);
        List<Event> extra = new ArrayList<>();
        database.jdbc.query("SELECT id, value FROM effect", row -> {
            Event effect = new Event(row.getString(1), row.getString(2));
            if (!missing.remove(effect)) {
                extra.add(effect);
            }
        });
        expectNone(missing, "events with no effect");
        expectNone(extra, "effects too many");
    }

    /** Checks that each order went through these states in turn, and is in the last. */
    void checkOrders(List<String> states) {
        expectNone(
                database.jdbc.queryForList(
                        "SELECT id FROM orders WHERE status <> ?", String.class, states.get(states.size() - 1)),
                "orders short of their last state");
        expectNone(
                database.jdbc.queryForList(
                        "SELECT id FROM orders JOIN effect USING (id) GROUP BY id"
                                + " HAVING string_agg(value, ',' ORDER BY n) <> ?",
                        String.class,
                        String.join(",", states)),
                "orders whose effects are not their transitions in turn");
    }

    void expectZero(long count, String what) {
        if (count != 0) {
            violations.add(count + " " + what);
        }
    }

    private void expectNone(Collection<?> found, String what) {
        expectZero(found.size(), what + ", such as " + found.stream().limit(3).toList());
    }

    List<String> violations() {
        return violations;
    }
}
