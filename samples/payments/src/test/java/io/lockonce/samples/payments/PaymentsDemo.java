package io.lockonce.samples.payments;

import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.DatabaseServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Makes payments while the application is killed again and again, and then audits them. The seed fixes the orders,
 * their faults and their sequence, but not the timing of threads.
 */
record PaymentsDemo(long seed, int kills, int paymentsPerKill, boolean steps) {

    /** Takes a seed, or draws one. */
    public static void main(String[] args) throws Exception {
        long seed = args.length > 0 ? Long.parseLong(args[0]) : new Random().nextInt(1_000_000);
        System.out.printf("Seed %d. To repeat: scripts/demo payments %1$d%n", seed);
        PaymentsDemo demo = new PaymentsDemo(seed, 10, 100, true);
        List<String> failures = new ArrayList<>();
        try (DatabaseServer postgres = DatabaseServer.postgres()) {
            failures.addAll(demo.run(postgres, true));
            failures.addAll(demo.run(postgres, false));
        }
        System.out.println(failures.isEmpty() ? "\nAll checks passed." : "\nFAILED: " + failures);
        System.exit(failures.isEmpty() ? 0 : 1);
    }

    /** Returns the names of the checks that fail. It throws if a kill point is not reached. */
    List<String> run(DatabaseServer postgres, boolean takesKeys) throws Exception {
        System.out.printf(
                "%n%d payments, with a provider that takes %s%n",
                kills * paymentsPerKill, takesKeys ? "keys" : "no keys");
        Random random = new Random(seed);
        List<Round> rounds = IntStream.range(0, kills)
                .mapToObj(round -> Round.draw(random, round, paymentsPerKill))
                .toList();
        try (Deployment shop = new Deployment(postgres, takesKeys);
                Buyers buyers = new Buyers(shop)) {
            shop.stockUp(
                    rounds.stream().flatMap(round -> round.orders().stream()).toList());
            for (Round round : rounds) {
                try (ChildProcess application = shop.startApplication(settings(round.settings()))) {
                    // Without steps, nothing lists an abandoned payment, so those buyers all wait.
                    round.orders()
                            .forEach(order -> buyers.send(
                                    order, steps && round.impatient().contains(order)));
                    application.awaitUntil(() -> round.isReachedIn(application.output()));
                    application.kill();
                    System.out.printf(
                            "  kill -9, %d of %d, with a payment at each of %d points before, in and after the steps%n",
                            rounds.indexOf(round) + 1, kills, round.stopped().size());
                }
            }
            shop.startApplication(settings(List.of()));
            Map<Order, List<Receipt>> receipts = buyers.receipts();
            System.out.printf(
                    "  %d retries by buyers, %d payments abandoned, %d connections dropped by the provider%n",
                    buyers.retries(), buyers.abandoned().size(), shop.ledger().droppedConnections());
            return Audit.failures(shop, receipts, buyers.abandoned());
        }
    }

    /** The times are short, so that the run does not spend minutes waiting for them. */
    private List<String> settings(List<String> stops) {
        List<String> settings = new ArrayList<>(stops);
        settings.add("--steps=" + steps);
        settings.add("--lockonce.idempotent.lease-time=2s");
        settings.add("--provider.time-limit=2s");
        settings.add("--payments.abandoned-after=2s");
        return settings;
    }
}
