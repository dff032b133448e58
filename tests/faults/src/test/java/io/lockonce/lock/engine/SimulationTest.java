package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
    @EnumSource
    void holdersKeepTheirLocksWhateverRedisDoes(RedisTrouble.Kind kind) {
        int seeds = SEEDS / 10;
        long acquisitions = 0;
        for (long seed = 0; seed < seeds; seed++) {
            Simulation simulation = new Simulation(seed, Flaw.NONE, kind);
            assertThat(simulation.run()).as("seed %d", seed).isEmpty();
            acquisitions += simulation.history.acquisitions;
        }
        assertThat(acquisitions).isGreaterThan(20L * seeds);
    }

    @ParameterizedTest
    @EnumSource
    void aSeedAlwaysGivesTheSameRunOnRedis(RedisTrouble.Kind kind) {
        for (long seed = 0; seed < 50; seed++) {
            Simulation first = new Simulation(seed, Flaw.NONE, kind);
            Simulation second = new Simulation(seed, Flaw.NONE, kind);
            first.run();
            second.run();
            assertThat(second.history.holds).isNotEmpty().isEqualTo(first.history.holds);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"RELEASE_WITHOUT_OWNER_CHECK", "NO_RENEWAL"})
    void aFlawIsCaught(Flaw flaw) {
        assertTooManyHolders(seed -> new Simulation(seed, flaw));
    }

    @Test
    void aDeadlineFromTheReplyIsCaughtUnderEverySeedWithSlowReplies() {
        for (long seed = 0; seed < 50; seed++) {
            Simulation correct = new Simulation(seed, (world, history) -> new SlowReplies(world, Flaw.NONE));
            Simulation broken =
                    new Simulation(seed, (world, history) -> new SlowReplies(world, Flaw.DEADLINE_FROM_THE_REPLY));

            assertThat(correct.run()).as("seed %d", seed).isEmpty();
            assertThat(broken.run()).as("seed %d", seed).anyMatch(text -> text.startsWith("too many holders"));
        }
    }

    @ParameterizedTest
    @CsvSource({"NO_GRACE_PERIOD, EMPTY_RESTART", "NO_GRACE_PERIOD, FLUSH", "EVICTABLE_LOCKS, MEMORY_PRESSURE"})
    void aFlawOnRedisIsCaught(Flaw flaw, RedisTrouble.Kind kind) {
        assertTooManyHolders(seed -> new Simulation(seed, flaw, kind));
    }

    private static void assertTooManyHolders(LongFunction<Simulation> simulation) {
        assertThat(LongStream.range(0, SEEDS)
                        .anyMatch(seed -> simulation.apply(seed).run().stream()
                                .anyMatch(text -> text.startsWith("too many holders"))))
                .isTrue();
    }
}
