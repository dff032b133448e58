package io.lockonce.faults;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.springframework.util.Assert;

/** Runs every fault on every backend, or the soak, and prints what it saw as Markdown. */
public final class Matrix {

    private static final String USAGE =
            "Usage: scripts/fault-test [--backend NAME] [--seed N] [--rounds N | --soak MINUTES]";

    private Matrix() {}

    /** Exits with 1 if a promise was broken, or 2 for a wrong argument. */
    public static void main(String[] args) throws Exception {
        Map<String, String> options = new HashMap<>();
        for (int i = 0; i + 1 < args.length; i += 2) {
            options.put(args[i].toLowerCase(Locale.ROOT), args[i + 1]);
        }
        List<Backend> backends;
        long seed;
        int rounds;
        int soak;
        try {
            Assert.isTrue(
                    args.length % 2 == 0
                            && Set.of("--backend", "--seed", "--rounds", "--soak")
                                    .containsAll(options.keySet()),
                    "Unknown option.");
            String named = options.get("--backend");
            backends = named == null
                    ? List.of(Backend.values())
                    : List.of(Backend.valueOf(named.toUpperCase(Locale.ROOT)));
            seed = Long.parseLong(options.getOrDefault("--seed", "1"));
            rounds = Integer.parseInt(options.getOrDefault("--rounds", "8"));
            soak = Integer.parseInt(options.getOrDefault("--soak", "0"));
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n" + USAGE + "\nThe backends are " + List.of(Backend.values()) + ".");
            System.exit(2);
            return;
        }
        System.exit((soak > 0 ? Soak.run(backends.get(0), seed, soak) : run(backends, seed, rounds)) ? 0 : 1);
    }

    private static boolean run(List<Backend> backends, long seed, int rounds) throws Exception {
        System.out.println("| backend | faults | acquisitions | locks lost | writes | writes refused |"
                + " idempotent effects | slowest recovery | violations |");
        System.out.println("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
        boolean kept = true;
        for (Backend backend : backends) {
            try (Run run = new Run(backend, seed, true)) {
                run.start();
                for (int round = 0; round < rounds; round++) {
                    run.inject(run.faults());
                }
                kept &= report(backend, seed, run);
            }
        }
        return kept;
    }

    static boolean report(Backend backend, long seed, Run run) throws InterruptedException {
        // Tighter than the checker's bound, which also serves builds on a busy machine.
        if (run.slowestRecovery > Backend.LEASE.plusSeconds(2).toNanos()) {
            run.history.surprises.add("the busy keys were not held again within a lease and 2 s");
        }
        List<String> violations = run.finish();
        History seen = run.history;
        String name = backend.name().toLowerCase(Locale.ROOT);
        System.out.printf(
                Locale.ROOT,
                "| %s | %d | %,d | %,d | %,d | %,d | %,d | %.1f s | %d |%n",
                name,
                seen.faults.size(),
                seen.acquisitions,
                seen.losses,
                seen.committed.size(),
                seen.fenced,
                seen.effects.size(),
                run.slowestRecovery / 1e9,
                violations.size());
        violations.forEach(violation -> System.err.println("--backend " + name + " --seed " + seed + ": " + violation));
        return violations.isEmpty();
    }
}
