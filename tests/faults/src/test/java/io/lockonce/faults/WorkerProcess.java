package io.lockonce.faults;

import io.lockonce.test.server.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One worker process, from its start until it is killed. */
final class WorkerProcess implements AutoCloseable {

    final String name;
    final ChildProcess process;

    /** The bytes of live heap, the threads and the connections, when it was last told to measure them. */
    List<Long> gauges = List.of();

    private final History history;
    private final Map<String, Long> lastEntry;
    private final Journal orders;
    private final Journal.Reader journal;

    /** Where this worker's holds are in the history, by key and time of entry. */
    private final Map<String, Integer> positions = new HashMap<>();

    /** The orders that the worker has not yet carried out. Its start counts as the first order. */
    private int ordersOpen = 1;

    /**
     * {@code lastEntry} is kept up to date with the latest time at which each key was taken, this worker took any,
     * a write was "acknowledged", and a payment had a "reply".
     */
    WorkerProcess(Path folder, List<String> arguments, History history, Map<String, Long> lastEntry)
            throws IOException {
        name = folder.getFileName().toString();
        this.history = history;
        this.lastEntry = lastEntry;
        orders = new Journal(folder.resolve("orders"));
        journal = new Journal.Reader(Files.createFile(folder.resolve("journal")));
        process = ChildProcess.java(Worker.class, arguments.toArray(String[]::new));
    }

    /** Returns once it has been carried out. */
    void order(Worker.Order order) {
        send(order);
        awaitReady();
    }

    void send(Worker.Order order) {
        ordersOpen++;
        orders.write(order);
    }

    void awaitReady() {
        process.awaitUntil(() -> {
            read();
            return ordersOpen == 0;
        });
    }

    void read() {
        journal.next().forEach(event -> {
            switch (event[0]) {
                case "done" -> ordersOpen--;
                case "entered", "refused" -> waited(event);
                case "held" -> held(event);
                case "attempted" -> history.attempted.add(event[1]);
                case "acknowledged" -> {
                    history.acknowledged.add(event[1]);
                    lastEntry.merge(event[0], Long.valueOf(event[2]), Math::max);
                }
                case "reply" -> {
                    history.replies.add(new History.Payment(event[1], event[2]));
                    lastEntry.merge(event[0], Long.valueOf(event[3]), Math::max);
                }
                case "disconnected" ->
                    history.disconnections.add(new History.Disconnection(name, Long.parseLong(event[1])));
                case "gauge" ->
                    gauges = Stream.of(event).skip(1).map(Long::valueOf).toList();
                case "elected" ->
                    history.terms.add(
                            new History.Term(name, Long.parseLong(event[1]), Long.parseLong(event[2]), Long.MAX_VALUE));
                case "revoked" -> endTerm(Long.parseLong(event[2]));
                case "leader-fenced" -> history.leadersFenced++;
                case "fenced" -> history.fenced++;
                case "lost" -> history.losses++;
                default -> history.surprises.add(name + " " + String.join(" ", event));
            }
        });
    }

    private void endTerm(long time) {
        history.terms.replaceAll(term -> term.worker().equals(name) && term.to() == Long.MAX_VALUE
                ? new History.Term(name, term.token(), term.from(), time)
                : term);
    }

    private void waited(String[] event) {
        history.acquisitions += event[0].equals("entered") ? 1 : 0;
        history.waits.add(
                new History.Wait(name, Long.parseLong(event[1]), Long.parseLong(event[2]), Long.parseLong(event[3])));
    }

    private void held(String[] event) {
        History.Hold hold = new History.Hold(
                name,
                event[1].intern(),
                Integer.parseInt(event[2]),
                Long.parseLong(event[3]),
                Long.parseLong(event[4]),
                Long.parseLong(event[5]),
                Long.parseLong(event[6]));
        // A later line for a hold extends it.
        Integer known = positions.putIfAbsent(hold.key() + " " + hold.from(), history.holds.size());
        if (known == null) {
            history.holds.add(hold);
        } else {
            history.holds.set(known, hold);
        }
        lastEntry.merge(name, hold.from(), Math::max);
        lastEntry.merge(hold.key(), hold.from(), Math::max);
    }

    /** Ends it as {@code kill -9} does. */
    @Override
    public void close() {
        process.close();
        long died = System.nanoTime();
        read();
        endTerm(died);
    }
}
