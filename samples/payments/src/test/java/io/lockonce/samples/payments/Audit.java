package io.lockonce.samples.payments;

import static java.util.stream.Collectors.groupingBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.springframework.jdbc.core.JdbcTemplate;

/** Compares the provider's ledger, the shop's tables and what the buyers were told. */
final class Audit {

    private final Deployment shop;
    private final JdbcTemplate jdbc;
    private final List<String> failed = new ArrayList<>();

    private Audit(Deployment shop) {
        this.shop = shop;
        jdbc = shop.jdbc();
    }

    /** Prints each check, and returns the names of those that fail. */
    static List<String> failures(Deployment shop, Map<Order, List<Receipt>> receipts, Set<Order> abandoned)
            throws Exception {
        Audit audit = new Audit(shop);
        audit.checkSoon("every abandoned payment is finished", () -> audit.unfinished(abandoned));
        audit.checkMoney(receipts, abandoned);
        audit.checkStock(receipts.keySet());
        audit.checkEvents();
        audit.check("no outcome is unknown", shop.unknownOutcomes().valueStream());
        return audit.failed;
    }

    private Stream<Order> unfinished(Set<Order> orders) throws Exception {
        List<Order> unfinished = new ArrayList<>();
        for (Order order : orders) {
            if (!shop.isCompleted(order)) {
                unfinished.add(order);
            }
        }
        return unfinished.stream();
    }

    private void checkMoney(Map<Order, List<Receipt>> receipts, Set<Order> abandoned) throws Exception {
        List<Receipt> charged = shop.ledger().charges();
        List<Receipt> booked = jdbc.query(
                "select order_no, charge, cents from booking",
                (row, n) -> new Receipt(row.getString(1), row.getString(2), row.getLong(3)));
        System.out.printf("  provider: %d charges, %d cents%n", charged.size(), cents(charged));
        System.out.printf("  shop:     %d bookings, %d cents%n", booked.size(), cents(booked));
        Map<String, List<Receipt>> charges = charged.stream().collect(groupingBy(Receipt::order));
        Map<String, List<Receipt>> bookings = booked.stream().collect(groupingBy(Receipt::order));
        check(
                "the ledgers agree to the cent",
                Stream.concat(charges.keySet().stream(), bookings.keySet().stream())
                        .distinct()
                        .filter(order -> !charges.getOrDefault(order, List.of()).equals(bookings.get(order))));
        check("nobody is charged twice", charges.values().stream().filter(each -> each.size() > 1));
        Function<Order, List<Receipt>> chargesOf = order -> charges.getOrDefault(order.number(), List.of());
        check(
                "every good card paid its price, and no other card paid",
                receipts.keySet().stream()
                        .filter(order -> cents(chargesOf.apply(order)) != (isSold(order) ? order.cents() : 0)));
        check(
                "every buyer who waited got the right answer twice",
                receipts.keySet().stream()
                        .filter(order -> !abandoned.contains(order))
                        .filter(order -> !receipts.get(order).equals(twice(chargesOf.apply(order)))));
    }

    private static boolean isSold(Order order) {
        return !TestCard.valueOf(order.card()).isDeclined();
    }

    private static List<Receipt> twice(List<Receipt> receipts) {
        return Stream.concat(receipts.stream(), receipts.stream()).toList();
    }

    private void checkStock(Set<Order> orders) {
        Map<String, Integer> missing = new HashMap<>();
        jdbc.query("select product, units from stock", row -> {
            missing.put(row.getString(1), Deployment.UNITS_IN_STOCK - row.getInt(2));
        });
        orders.stream()
                .filter(Audit::isSold)
                .forEach(sold -> missing.merge(sold.product(), -sold.units(), Integer::sum));
        check("the stock adds up", missing.entrySet().stream().filter(product -> product.getValue() != 0));
    }

    private void checkEvents() throws Exception {
        checkSoon(
                "the outbox is delivered",
                () -> rows("select serialized_event from event_publication where completion_date is null"));
        check(
                "every booking has its event",
                unlikeBookings("select serialized_event::json ->> 'order' from event_publication"));
        check("every event took effect once", unlikeBookings("select order_no from shipment"));
    }

    /** Returns the orders that the query gives more often, or less often, than they are booked. */
    private Stream<String> unlikeBookings(String orders) {
        return rows("(%1$s except all %2$s) union all (%2$s except all %1$s)"
                .formatted(orders, "select order_no from booking"));
    }

    private Stream<String> rows(String query) {
        return jdbc.queryForList(query, String.class).stream();
    }

    private static long cents(List<Receipt> ledger) {
        return ledger.stream().mapToLong(Receipt::cents).sum();
    }

    /** For what the application finishes in the background. */
    private void checkSoon(String name, Callable<Stream<?>> offenders) throws Exception {
        try {
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> offenders.call().findAny().isEmpty());
        } catch (ConditionTimeoutException e) {
            // The check below names them.
        }
        check(name, offenders.call());
    }

    private void check(String name, Stream<?> offenders) {
        List<?> found = offenders.toList();
        if (found.isEmpty()) {
            System.out.println("  ok      " + name);
        } else {
            System.out.printf("  FAILED  %s: not for %d, such as %s%n", name, found.size(), found.get(0));
            failed.add(name);
        }
    }
}
