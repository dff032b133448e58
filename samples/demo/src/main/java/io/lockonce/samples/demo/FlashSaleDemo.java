package io.lockonce.samples.demo;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Set;

/** More buyers than stock: without the lock, with it, and with the stock in segments. */
final class FlashSaleDemo {

    private static final int STOCK = 100;
    private static final int BUYERS = 400;

    private FlashSaleDemo() {}

    /** Tells whether the locked rounds sold exactly the stock. */
    static boolean run(Path samples, String backend) throws Exception {
        System.out.println("Starting H2, " + backend + " and two shop JVMs...");
        try (Database database = new Database();
                LockStore store = LockStore.start(backend);
                Fleet shops = new Fleet(samples, "flash-sale", database, store.settings())) {
            System.out.printf("%n%d buyers, shared between both JVMs, want one item each.%n%n", BUYERS);
            System.out.printf("%-22s %6s %6s %9s%n", "round", "stock", "sold", "oversold");
            sell("without a lock", 101, "buy-unlocked", shops, database);
            long sold = sell("with @DistributedLock", 102, "buy", shops, database);
            return sellInSegments(shops, database)
                    && sold == STOCK
                    && database.number("SELECT stock FROM product WHERE id = 102") == 0;
        }
    }

    /** Each buyer asks both JVMs at once, and there are only just more buyers than items. */
    private static boolean sellInSegments(Fleet shops, Database database) throws Exception {
        shops.post(2, i -> Post.to("/sales/103/restock?units=" + STOCK / 2), Set.of(200));
        shops.post(2 * (STOCK + 5), i -> Post.to("/sales/103/buy?buyer=buyer-" + i / 2), Set.of(201, 409, 410));
        long sold = report("in 8 segments", 103, database);
        return sold == STOCK
                && database.number("SELECT COUNT(DISTINCT buyer) FROM sale WHERE product_id = 103") == STOCK
                && database.number("SELECT MAX(ABS(units)) FROM stock_segment") == 0;
    }

    private static long sell(String round, int product, String action, Fleet shops, Database database)
            throws Exception {
        database.update("INSERT INTO product (id, stock) VALUES (" + product + ", " + STOCK + ")");
        shops.post(BUYERS, i -> Post.to("/products/" + product + "/" + action + "?buyer=buyer-" + i), Set.of(201, 410));
        return report(round, product, database);
    }

    private static long report(String round, int product, Database database) throws SQLException {
        long sold = database.number("SELECT COUNT(*) FROM sale WHERE product_id = " + product);
        System.out.printf("%-22s %6d %6d %9d%n", round, STOCK, sold, Math.max(0, sold - STOCK));
        return sold;
    }
}
