package io.lockonce.listener.faults;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/** Makes the messages of a run, in the order in which they are sent. */
final class Workload {
    static final int COPIES = 3;
    static final List<String> STATES = List.of("created", "paid", "shipped", "delivered");
    static final int STEPS = STATES.size() - 1;

    /** The messages about one order are spread over about this many others. */
    private static final int SPREAD = 500;

    private final Random random;

    private record Placed(double position, Event event) {}

    Workload(long seed) {
        random = new Random(seed);
    }

    /** Returns payments, each once. */
    List<Event> payments(String prefix, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> new Event(prefix + i, "EUR " + random.nextInt(1000)))
                .toList();
    }

    /** Returns the copies of all events, each at any place. */
    List<Event> shuffledCopies(List<Event> events) {
        List<Event> messages = copies(events);
        Collections.shuffle(messages, random);
        return messages;
    }

    /** The same, but the copies of every tenth event are neighbours, so that they reach several threads at once. */
    List<Event> racingCopies(List<Event> events) {
        List<Placed> messages = new ArrayList<>();
        for (int i = 0; i < events.size(); i++) {
            double shared = random.nextDouble();
            for (int copy = 0; copy < COPIES; copy++) {
                messages.add(new Placed(i % 10 == 0 ? shared : random.nextDouble(), events.get(i)));
            }
        }
        return inOrder(messages);
    }

    /**
     * Returns the copies of each order's transitions. Those of every fifth order come in any order. Of the other
     * orders, the first copies come in order, and the rest are shuffled behind them.
     */
    List<Event> notices(int orders) {
        List<Placed> messages = new ArrayList<>();
        for (int i = 0; i < orders; i++) {
            String order = "order-" + i;
            List<Event> transitions = STATES.subList(1, STEPS + 1).stream()
                    .map(state -> new Event(order, state))
                    .toList();
            List<Event> own = copies(transitions);
            Collections.shuffle(own.subList(i % 5 == 0 ? 0 : STEPS, own.size()), random);
            double[] offsets = random.doubles(own.size(), 0, SPREAD).sorted().toArray();
            for (int m = 0; m < own.size(); m++) {
                messages.add(new Placed(i * own.size() + offsets[m], own.get(m)));
            }
        }
        return inOrder(messages);
    }

    /** Counts the notices that are sent before any copy of one of their order's earlier transitions. */
    static int early(List<Event> notices) {
        Map<String, List<String>> sent = new HashMap<>();
        int early = 0;
        for (Event notice : notices) {
            List<String> before = sent.computeIfAbsent(notice.id(), first -> new ArrayList<>());
            early += before.containsAll(STATES.subList(1, STATES.indexOf(notice.value()))) ? 0 : 1;
            before.add(notice.value());
        }
        return early;
    }

    private static List<Event> copies(List<Event> events) {
        List<Event> all = new ArrayList<>();
        Collections.nCopies(COPIES, events).forEach(all::addAll);
        return all;
    }

    private static List<Event> inOrder(List<Placed> messages) {
        return messages.stream()
                .sorted(Comparator.comparingDouble(Placed::position))
                .map(Placed::event)
                .toList();
    }
}
