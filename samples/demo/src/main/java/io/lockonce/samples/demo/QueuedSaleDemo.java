package io.lockonce.samples.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.Relay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A crowd buys through the queue while a JVM is killed. Before that, its rate is compared with those under locks. */
final class QueuedSaleDemo {

    private static final int BUYERS_AN_ITEM = 20;
    private static final int ACCEPTED = 202;
    private static final Set<Integer> ANSWERS = Set.of(201, ACCEPTED, 409, 410);
    private static final Pattern PORT = Pattern.compile("(?<=port=|" + Pattern.quote(Loopback.HOST) + ":)\\d+");

    private final Fleet shops;
    private final Database database;
    private int sales = 200;

    private QueuedSaleDemo(Fleet shops, Database database) {
        this.shops = shops;
        this.database = database;
    }

    /** Tells whether the audit has passed. The rates are measured on a tenth as many items. */
    static boolean run(Path samples, int items) throws Exception {
        System.out.println("Starting H2, Redis and two shop JVMs...");
        try (Database database = new Database();
                LockStore redis = LockStore.start("redis");
                Fleet shops = new Fleet(
                        samples, "flash-sale", settings(database, redis).toList())) {
            QueuedSaleDemo demo = new QueuedSaleDemo(shops, database);
            demo.compareRates(items / 10);
            return demo.sellThroughAKill(items);
        }
    }

    /** A lock is held across round trips to the database, which cost next to nothing within one machine. */
    static void compareRatesOverANetwork(Path samples, int items) throws Exception {
        System.out.printf("%nStarting again, with H2 and Redis 1 ms away...%n");
        try (Relay network = new Relay();
                Database database = new Database();
                LockStore redis = LockStore.start("redis");
                Fleet shops = new Fleet(
                        samples,
                        "flash-sale",
                        settings(database, redis)
                                .map(setting -> PORT.matcher(setting)
                                        .replaceAll(
                                                port -> String.valueOf(network.route(Integer.parseInt(port.group())))))
                                .toList())) {
            network.delay(Duration.ofMillis(1));
            new QueuedSaleDemo(shops, database).compareRates(items);
        }
    }

    private static Stream<String> settings(Database database, LockStore redis) {
        return Stream.of(database.settings(), redis.settings(), List.of("--spring.profiles.active=queued"))
                .flatMap(List::stream);
    }

    private void compareRates(int items) throws Exception {
        System.out.printf(
                "%n%,d buyers ask twice for %,d items, after as many to warm up.%n%n", items * BUYERS_AN_ITEM, items);
        System.out.printf("%-16s %12s %18s%n", "design", "requests/s", "beside one lock");
        double oneLock = rate(items, sale -> {
            database.update("INSERT INTO product (id, stock) VALUES (" + sale + ", " + items + ")");
            return "/products/" + sale;
        });
        System.out.printf("%-16s %,12.0f%n", "one lock", oneLock);
        double segments = rate(items, sale -> {
            shops.post(1, i -> Post.to("/sales/" + sale + "/restock?units=" + items), Set.of(200));
            return "/sales/" + sale;
        });
        System.out.printf("%-16s %,12.0f %17.1fx%n", "8 segments", segments, segments / oneLock);
        double queued = rate(items, sale -> open(sale, items));
        System.out.printf("%-16s %,12.0f %17.1fx%n", "queued", queued, queued / oneLock);
    }

    /** Stocks a sale, and returns its path. */
    private interface Opening {
        String open(int sale) throws Exception;
    }

    private double rate(int items, Opening opening) throws Exception {
        int requests = 2 * items * BUYERS_AN_ITEM;
        long nanos = 0;
        for (int round = 0; round < 2; round++) {
            String path = opening.open(++sales);
            long start = System.nanoTime();
            shops.post(requests, i -> request(path, i), ANSWERS);
            nanos = System.nanoTime() - start;
        }
        return requests * 1e9 / nanos;
    }

    private String open(int sale, int items) throws Exception {
        shops.post(1, i -> Post.to("/flash-sales/" + sale + "?units=" + items), Set.of(201));
        return "/flash-sales/" + sale;
    }

    /** A buyer's two requests go to the two JVMs at the same time. */
    private Post request(String path, int number) {
        return Post.to(path + "/buy?buyer=" + buyer(number));
    }

    private String buyer(int request) {
        return "buyer-" + sales + "-" + request / 2;
    }

    private boolean sellThroughAKill(int items) throws Exception {
        int buyers = items * BUYERS_AN_ITEM;
        System.out.printf(
                "%n%,d buyers ask twice for %,d items. One JVM is killed when half are sold.%n%n", buyers, items);
        String path = open(++sales, items);
        Set<String> told = ConcurrentHashMap.newKeySet();
        shops.post(2 * buyers, i -> request(path, i), ANSWERS, (reply, i) -> {
            if (reply.statusCode() == ACCEPTED) {
                told.add(new String(reply.body(), UTF_8).strip() + " " + buyer(i));
                if (told.size() >= items / 2) {
                    shops.killFirst();
                }
            }
        });
        String standing = " FROM flash_order WHERE status <> 'CANCELLED' AND sale_id = " + sales;
        long deadline = System.nanoTime() + Duration.ofMinutes(1).toNanos();
        while (database.number("SELECT COUNT(*)" + standing) < told.size() && System.nanoTime() < deadline) {
            Thread.sleep(100);
        }
        List<String> written = database.texts("SELECT id || ' ' || buyer" + standing);
        long twice = written.size() - database.number("SELECT COUNT(DISTINCT buyer)" + standing);
        long repeated = told.size()
                - told.stream()
                        .map(order -> order.substring(0, order.indexOf(' ')))
                        .distinct()
                        .count();
        long missing = told.size() - written.stream().filter(told::contains).count();
        System.out.printf("%-28s %,6d%n", "orders that stand", written.size());
        System.out.printf("%-28s %,6d%n", "buyers with two", twice);
        System.out.printf("%-28s %,6d%n", "repeated ids", repeated);
        System.out.printf("%-28s %,6d%n", "accepted, and not written", missing);
        return written.size() == items && told.size() == items && twice + repeated + missing == 0;
    }
}
