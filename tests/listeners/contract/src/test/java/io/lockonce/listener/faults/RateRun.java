package io.lockonce.listener.faults;

import static io.lockonce.listener.faults.BrokerUnderTest.BY_HAND;
import static io.lockonce.listener.faults.BrokerUnderTest.PAYMENTS;
import static io.lockonce.listener.faults.Driver.format;
import static io.lockonce.listener.faults.Driver.log;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * Times the annotated listener and the hand-written one, in turns in one consumer, with no faults. A duplicate leaves
 * no trace, so each backlog begins and ends with events that are sent once, and is timed from its first effect to its
 * last.
 */
final class RateRun {
    private static final int MARKERS = 100;
    private static final Duration WARM_UP = Duration.ofSeconds(45);

    private final BrokerUnderTest broker;
    private final Database database;
    private final ConsumerProcess consumer;
    private final Workload workload;
    private final int events;
    private final List<Event> sent = new ArrayList<>();
    private int rounds;

    RateRun(BrokerUnderTest broker, Database database, ConsumerProcess consumer, Workload workload, int events) {
        this.broker = broker;
        this.database = database;
        this.consumer = consumer;
        this.workload = workload;
        this.events = events;
    }

    Driver.Result run() throws Exception {
        consumer.start("-XX:+UseParallelGC", "-Xms1g", "-Xmx1g");
        int few = Math.max(1, events / 4);
        round(PAYMENTS, 1);
        // A small run only tries the harness, so its warm-up is as much shorter.
        Instant warm = Instant.now()
                .plus(WARM_UP.multipliedBy(Math.min(events, 10_000)).dividedBy(10_000));
        while (Instant.now().isBefore(warm)) {
            round(BY_HAND, few);
            round(PAYMENTS, few);
        }
        log("warmed up");
        // In this order, a machine that gets steadily faster or slower favours neither.
        double annotated = round(PAYMENTS, events);
        double byHand = round(BY_HAND, events);
        byHand = (byHand + round(BY_HAND, events)) / 2;
        annotated = (annotated + round(PAYMENTS, events)) / 2;

        Checker checker = new Checker(database);
        checker.checkEffects(sent);
        checker.expectZero(broker.deadLetters(), "dead letters");
        return new Driver.Result(
                List.of(format("%,.0f", annotated), format("%,.0f", byHand), format("%.2fx", annotated / byHand)),
                checker.violations());
    }

    /** Returns the messages a second. */
    private double round(String destination, int count) throws Exception {
        String prefix = ++rounds + "-";
        List<Event> messages = new ArrayList<>(workload.payments(prefix + "first-", MARKERS));
        messages.addAll(workload.shuffledCopies(workload.payments(prefix, count)));
        messages.addAll(workload.payments(prefix + "last-", MARKERS));
        long before = effects();
        // Each of the listener's threads waits at its first effect until the whole backlog is with the broker.
        database.jdbc.execute("BEGIN; LOCK TABLE effect");
        broker.send(destination, messages);
        database.jdbc.execute("COMMIT");
        sent.addAll(messages);
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(200))
                .atMost(Duration.ofMinutes(5))
                .failFast(consumer::requireAlive)
                .until(() -> effects() >= before + count + 2 * MARKERS);
        long micros = database.count(
                "SELECT (extract(epoch FROM max(at) - min(at)) * 1e6)::bigint FROM effect WHERE n > ?", before);
        double rate = messages.size() * 1e6 / micros;
        log("%s took %,d messages at %,.0f a second", destination, messages.size(), rate);
        return rate;
    }

    private long effects() {
        return database.count("SELECT count(*) FROM effect");
    }
}
