package io.lockonce.samples.demo;

import java.nio.file.Path;

public final class Demo {

    private Demo() {}

    /** Takes the folder of the built samples, and a backend or else {@code flash-sale}. */
    public static void main(String[] args) throws Exception {
        // ZooKeeper's server replaces the default handler with one that only logs.
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        Path samples = Path.of(args[0]);
        if (args[1].equals("flash-sale")) {
            boolean audited = QueuedSaleDemo.run(samples, 1_000);
            QueuedSaleDemo.compareRatesOverANetwork(samples, 50);
            System.exit(audited ? 0 : 1);
        }
        boolean soldTheStock = FlashSaleDemo.run(samples, args[1]);
        System.out.println();
        boolean oneOrderEach = OrdersDemo.run(samples);
        System.exit(soldTheStock && oneOrderEach ? 0 : 1);
    }
}
