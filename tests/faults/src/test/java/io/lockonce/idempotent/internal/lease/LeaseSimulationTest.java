package io.lockonce.idempotent.internal.lease;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LeaseSimulationTest {

    private static final int SEEDS = Integer.getInteger("lockonce.seeds", 1_000);

    @Test
    void leasedCallsKeepTheirPromisesUnderEverySeed() {
        long runs = 0;
        for (long seed = 0; seed < SEEDS; seed++) {
            LeaseSimulation simulation = new LeaseSimulation(seed, LeaseFlaw.NONE);
            assertThat(simulation.run()).as("seed %d", seed).isEmpty();
            runs += simulation.history.size();
        }
        assertThat(runs).isGreaterThan(2L * SEEDS);
    }

    @Test
    void aSeedAlwaysGivesTheSameRun() {
        for (long seed = 0; seed < 30; seed++) {
            LeaseSimulation first = new LeaseSimulation(seed, LeaseFlaw.NONE);
            LeaseSimulation second = new LeaseSimulation(seed, LeaseFlaw.NONE);
            first.run();
            second.run();
            assertThat(second.history).isEqualTo(first.history);
        }
    }

    @ParameterizedTest
    @EnumSource(value = LeaseFlaw.class, names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void aFlawIsCaught(LeaseFlaw flaw) {
        assertThat(LongStream.range(0, SEEDS)
                        .anyMatch(seed -> new LeaseSimulation(seed, flaw)
                                .run().stream().anyMatch(text -> text.contains(flaw.violation))))
                .isTrue();
    }
}
