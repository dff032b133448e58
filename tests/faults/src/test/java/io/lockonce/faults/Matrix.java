package io.lockonce.faults;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** Runs every fault on every backend, or the soak, and prints what it saw as Markdown. */
public final class Matrix {

    private static final String USAGE = "Usage: scripts/fault-test [--backend NAME,...] [--fault NAME,...] [--seed N]"
            + " [--rounds N] [--acquisitions N] [--soak MINUTES]";

    /**
     * What to run.
     *
     * @param faults their names, or none for all
     * @param acquisitions the least in all, which one backend makes up with further faults
     */
    private record Plan(List<Backend> backends, Set<String> faults, long seed, int rounds, long acquisitions) {}

    private Matrix() {}

    /** Exits with 1 if a promise was broken, or 2 for a wrong argument. */
    public static void main(String[] args) throws Exception {
        Map<String, String> options = new HashMap<>();
        for (int i = 0; i + 1 < args.length; i += 2) {
            options.put(args[i].toLowerCase(Locale.ROOT), args[i + 1]);
        }
        Plan plan;
        int soak;
        try {
            Assert.isTrue(
                    args.length % 2 == 0
                            && Set.of("--backend", "--fault", "--seed", "--rounds", "--acquisitions", "--soak")
                                    .containsAll(options.keySet()),
                    "Unknown option.");
            List<Backend> named = names(options.get("--backend"))
                    .map(name -> Backend.valueOf(name.toUpperCase(Locale.ROOT)))
                    .toList();
            plan = new Plan(
                    named.isEmpty() ? List.of(Backend.values()) : named,
                    names(options.get("--fault"))
                            .map(name -> name.replace('-', ' '))
                            .collect(Collectors.toSet()),
                    Long.parseLong(options.getOrDefault("--seed", "1")),
                    Integer.parseInt(options.getOrDefault("--rounds", "8")),
                    Long.parseLong(options.getOrDefault("--acquisitions", "0")));
            soak = Integer.parseInt(options.getOrDefault("--soak", "0"));
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n" + USAGE + "\nThe backends are " + List.of(Backend.values()) + ".");
            System.exit(2);
            return;
        }
        if (soak > 0) {
            System.exit(Soak.run(plan.backends().get(0), plan.seed(), soak) ? 0 : 1);
        }
        System.exit(run(plan));
    }

    private static Stream<String> names(String list) {
        return Stream.ofNullable(list).flatMap(text -> Stream.of(text.split(",")));
    }

    private static int run(Plan plan) throws Exception {
        System.out.println("| backend | faults | acquisitions | locks lost | writes | writes refused |"
                + " idempotent effects | terms | stale leaders refused | slowest recovery | violations |");
        System.out.println("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
        boolean kept = true;
        long acquisitions = 0;
        Set<String> known = new TreeSet<>();
        List<Backend> backends = new ArrayList<>(plan.backends());
        // The first backend is the fastest, so it runs last, until the plan's number of acquisitions is reached.
        Collections.rotate(backends, plan.acquisitions() > 0 ? -1 : 0);
        for (Backend backend : backends) {
            try (Run run = new Run(backend, plan.seed(), true)) {
                run.start();
                run.faults().forEach(fault -> known.add(fault.name()));
                List<InjectableFault> faults = run.faults().stream()
                        .filter(fault ->
                                plan.faults().isEmpty() || plan.faults().contains(fault.name()))
                        .toList();
                for (int round = 0; round < plan.rounds(); round++) {
                    run.inject(faults);
                }
                long missing = backend == backends.get(backends.size() - 1) ? plan.acquisitions() - acquisitions : 0;
                while (run.history.acquisitions < missing && !faults.isEmpty()) {
                    run.inject(faults, () -> run.history.acquisitions >= missing);
                }
                kept &= report(backend, plan.seed(), run);
                acquisitions += run.history.acquisitions;
            }
        }
        System.out.printf(Locale.ROOT, "%n%,d acquisitions in all.%n", acquisitions);
        if (!known.containsAll(plan.faults())) {
            System.err.println("Unknown fault. Those of these backends are " + known + ".");
            return 2;
        }
        return kept ? 0 : 1;
    }

    static boolean report(Backend backend, long seed, Run run) throws InterruptedException {
        // Tighter than the checker's bound, which also serves builds on a busy machine.
        if (run.slowestPastGrace > Backend.LEASE.plusSeconds(2).toNanos()) {
            run.history.surprises.add("the busy keys were not held again within a lease, 2 s and any grace period");
        }
        List<String> violations = run.finish();
        History seen = run.history;
        String name = backend.name().toLowerCase(Locale.ROOT);
        System.out.printf(
                Locale.ROOT,
                "| %s | %d | %,d | %,d | %,d | %,d | %,d | %,d | %,d | %.1f s | %d |%n",
                name,
                seen.faults.size(),
                seen.acquisitions,
                seen.losses,
                seen.committed.size(),
                seen.fenced,
                seen.effects.size(),
                seen.terms.size(),
                seen.leadersFenced,
                run.slowestRecovery / 1e9,
                violations.size());
        violations.forEach(violation -> System.err.println("--backend " + name + " --seed " + seed + ": " + violation));
        return violations.isEmpty();
    }
}
