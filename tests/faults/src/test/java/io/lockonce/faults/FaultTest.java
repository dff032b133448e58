package io.lockonce.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A short selection of what {@code scripts/fault-test} runs. */
class FaultTest {

    private static InjectableFault named(Run run, String name) {
        return run.faults().stream()
                .filter(fault -> fault.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void redisKeepsItsPromises() throws Exception {
        try (Run run = new Run(Backend.REDIS, 1, true)) {
            run.start();
            run.inject(named(run, "elected worker paused"), Duration.ZERO);
            for (String fault : List.of(
                    "replies lost", "scripts flushed", "empty restart", "flush", "worker crashed after an effect")) {
                run.inject(named(run, fault), Duration.ofMillis(300));
            }
            assertThat(run.finish()).isEmpty();
            assertThat(run.history.acknowledged).isNotEmpty();
            assertThat(run.history.replies).isNotEmpty();
            assertThat(run.history.terms).hasSizeGreaterThan(1);
        }
    }

    @Test
    void aRecordOutsideTheTransactionIsCaught() throws Exception {
        try (Run run = new Run(Backend.REDIS, 1, false)) {
            run.start();
            run.inject(named(run, "worker crashed after an effect"), Duration.ZERO);
            assertThat(run.finish()).anyMatch(violation -> violation.startsWith("effect more than once"));
        }
    }
}
