package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest {

    private static final int SEEDS = Integer.getInteger("lockonce.seeds", 3_000);

    @Test
    void theEngineKeepsItsPromisesUnderEverySeed() {
        long acquisitions = 0;
        for (long seed = 0; seed < SEEDS; seed++) {
            Simulation simulation = new Simulation(seed, Flaw.NONE);
            assertThat(simulation.run()).as("seed %d", seed).isEmpty();
            acquisitions += simulation.history.acquisitions;
        }
        assertThat(acquisitions).isGreaterThan(20L * SEEDS);
    }

    @Test
    void aSeedAlwaysGivesTheSameRun() {
        for (long seed = 0; seed < 50; seed++) {
            Simulation first = new Simulation(seed, Flaw.NONE);
            Simulation second = new Simulation(seed, Flaw.NONE);
            first.run();
            second.run();
            assertThat(second.history.holds).isNotEmpty().isEqualTo(first.history.holds);
        }
    }

    @ParameterizedTest
    @EnumSource(value = Flaw.class, names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void aFlawIsCaught(Flaw flaw) {
        assertThat(LongStream.range(0, SEEDS)
                        .anyMatch(seed -> new Simulation(seed, flaw)
                                .run().stream().anyMatch(text -> text.startsWith("too many holders"))))
                .isTrue();
    }
}
