package io.lockonce.listener.faults;

import static io.lockonce.listener.faults.BrokerUnderTest.NOTICES;
import static io.lockonce.listener.faults.BrokerUnderTest.PAYMENTS;
import static io.lockonce.listener.faults.Driver.format;
import static io.lockonce.listener.faults.Driver.log;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** Sends a backlog, and while it is consumed kills the consumer three times and crashes the database once. */
final class FaultRun {
    /** A run that has made no progress for this long has lost something, or is stuck. */
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    private final BrokerUnderTest broker;
    private final Database database;
    private final ConsumerProcess consumer;
    private final Checker checker;
    private final List<Event> payments;
    private final List<Event> notices;

    /** The share of each listener's events that have an effect. */
    private record Progress(double payments, double notices) {
        double ahead() {
            return Math.max(payments, notices);
        }

        double behind() {
            return Math.min(payments, notices);
        }

        /** Tells whether each listener has gone on since then, or has nothing left to do. */
        boolean isPast(Progress earlier) {
            return (payments > earlier.payments || payments >= 1) && (notices > earlier.notices || notices >= 1);
        }

        @Override
        public String toString() {
            return format("%.0f%% of the payments and %.0f%% of the transitions", 100 * payments, 100 * notices);
        }
    }

    FaultRun(BrokerUnderTest broker, Database database, ConsumerProcess consumer, Workload workload, int events) {
        this.broker = broker;
        this.database = database;
        this.consumer = consumer;
        checker = new Checker(database);
        int orders = events * 3 / 10 / Workload.STEPS;
        notices = workload.notices(orders);
        payments = workload.racingCopies(workload.payments("payment-", events - orders * Workload.STEPS));
        database.jdbc.update("INSERT INTO orders (id) SELECT 'order-' || i FROM generate_series(0, ?) i", orders - 1);
    }

    Driver.Result run(Duration outage) throws Exception {
        broker.send(PAYMENTS, payments);
        broker.send(NOTICES, notices);
        int messages = payments.size() + notices.size();
        log("%,d messages sent, and the broker holds %,d", messages, broker.remaining());
        startConsumer();

        killAt(0.1);
        crashDatabaseAt(0.3, outage);
        killAt(0.5);
        killAt(0.7);
        drain();

        checker.checkEffects(Stream.concat(payments.stream(), notices.stream()).toList());
        checker.checkOrders(Workload.STATES.subList(1, Workload.STEPS + 1));
        long remaining = broker.remaining();
        long deadLetters = broker.deadLetters();
        checker.expectZero(remaining, "messages left with the broker");
        checker.expectZero(deadLetters, "dead letters");
        long effects = database.count("SELECT count(*) FROM effect");
        log("%,d effects, %,d messages left, %,d dead letters", effects, remaining, deadLetters);
        List<String> cells = Stream.of(messages, Workload.early(notices), effects, remaining, deadLetters)
                .map(count -> format("%,d", count))
                .toList();
        return new Driver.Result(cells, checker.violations());
    }

    private void startConsumer() {
        // These JVMs are short-lived, and the optimizing compiler would only take their cores.
        consumer.start("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    }

    private void killAt(double share) throws Exception {
        awaitMidStream(share);
        consumer.kill();
        log("consumer killed at %s", progress());
        startConsumer();
    }

    private void crashDatabaseAt(double share, Duration outage) throws Exception {
        log("database crashes at %s", awaitMidStream(share));
        database.crashFor(outage);
        Progress before = progress();
        Instant back = Instant.now();
        awaitUnlessStuck(() -> !progress().equals(before), Duration.ofMillis(50));
        log("database back after %d s, and the next effect %.1f s later", outage.toSeconds(), secondsSince(back));
    }

    /** Waits until the faster listener has come this far, and both are at work. */
    private Progress awaitMidStream(double share) throws Exception {
        Progress before = progress();
        awaitUnlessStuck(
                () -> {
                    Progress now = progress();
                    return now.ahead() >= share && now.isPast(before);
                },
                Duration.ofMillis(50));
        Progress now = progress();
        checker.expectZero(now.behind() >= 1 ? 1 : 0, "fault struck after the last effect; send more events");
        return now;
    }

    /** Lets the consumer finish, and kills it, so that the broker takes back whatever it still holds. */
    private void drain() throws Exception {
        Instant visible = Instant.now().plus(broker.hiddenFor());
        Callable<Boolean> finished =
                () -> Instant.now().isAfter(visible) && progress().behind() >= 1 && broker.remaining() == 0;
        if (awaitUnlessStuck(finished, Duration.ofSeconds(1))) {
            // An early copy may still be in the pause before its retry.
            Thread.sleep(LONGEST_PAUSE.toMillis());
            awaitUnlessStuck(finished, Duration.ofSeconds(1));
        }
        consumer.kill();
        log("consumer stopped at %s", progress());
        Thread.sleep(broker.hiddenFor().toMillis());
    }

    /** Returns false, and notes a violation, if the effects stop coming first. */
    private boolean awaitUnlessStuck(Callable<Boolean> condition, Duration interval) throws Exception {
        long patience = PATIENCE.plus(broker.hiddenFor()).toSeconds();
        Progress last = progress();
        Instant since = Instant.now();
        while (!condition.call()) {
            consumer.requireAlive();
            if (secondsSince(since) > patience) {
                if (progress().equals(last)) {
                    checker.expectZero(patience, "s with no progress, at " + last);
                    return false;
                }
                last = progress();
                since = Instant.now();
            }
            Thread.sleep(interval.toMillis());
        }
        return true;
    }

    private Progress progress() {
        return database.jdbc.queryForObject(
                "SELECT count(*) FILTER (WHERE id LIKE 'payment%'), count(*) FILTER (WHERE id LIKE 'order%')"
                        + " FROM effect",
                (row, number) -> new Progress(
                        row.getDouble(1) * Workload.COPIES / payments.size(),
                        row.getDouble(2) * Workload.COPIES / notices.size()));
    }

    private static double secondsSince(Instant start) {
        return Duration.between(start, Instant.now()).toMillis() / 1e3;
    }
}
