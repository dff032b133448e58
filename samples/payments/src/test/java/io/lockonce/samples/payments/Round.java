package io.lockonce.samples.payments;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * The orders that are first sent to one JVM. One of them stops at each kill point, so one kill hits every point. It
 * hits the other orders wherever they happen to be.
 *
 * @param impatient the orders whose buyers give up when the provider has not answered
 */
record Round(List<Order> orders, Map<KillPoint, Order> stopped, Set<Order> impatient) {

    private static final List<TestCard> TROUBLE = List.of(
            TestCard.DECLINED,
            TestCard.REPLY_LOST,
            TestCard.DECLINED_AND_REPLY_LOST,
            TestCard.REQUEST_LOST,
            TestCard.STILL_ON_ITS_WAY);

    static Round draw(Random random, int round, int size) {
        List<Order> orders = new ArrayList<>();
        Map<KillPoint, Order> stopped = new EnumMap<>(KillPoint.class);
        for (KillPoint point : KillPoint.values()) {
            String number = round + "-" + orders.size();
            // A stopped order may hold its product's row, so it shares that product with no other.
            TestCard card = point.needsDeclinedCard() ? TestCard.DECLINED : TestCard.GOOD;
            stopped.put(point, order(random, number, "rare-" + number, card));
            orders.add(stopped.get(point));
        }
        Set<Order> impatient = new HashSet<>();
        for (int i = 0; orders.size() < size; i++) {
            TestCard card = i % 3 == 0 ? TROUBLE.get(i / 3 % TROUBLE.size()) : TestCard.GOOD;
            Order order = order(random, round + "-" + orders.size(), "common-" + random.nextInt(10), card);
            orders.add(order);
            if (i % 2 == 0) {
                impatient.add(order);
            }
        }
        Collections.shuffle(orders, random);
        return new Round(orders, stopped, impatient);
    }

    private static Order order(Random random, String number, String product, TestCard card) {
        return new Order(number, product, random.nextInt(1, 4), random.nextInt(1, 50_000), card.name());
    }

    List<String> settings() {
        return stopped.entrySet().stream()
                .map(stop -> "--stop." + stop.getValue().number() + "=" + stop.getKey())
                .toList();
    }

    /** Tells from the application's output whether an order waits at every kill point. */
    boolean isReachedIn(String output) {
        return stopped.entrySet().stream()
                .allMatch(stop ->
                        output.contains(stop.getKey().reachedBy(stop.getValue().number())));
    }
}
