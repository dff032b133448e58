package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.internal.Scheduler;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WakeUpsTest {

    private final List<String> woken = new ArrayList<>();
    private final Timers timers = new Timers();
    private final WakeUps wakeUps = new WakeUps(timers, woken::add);

    @Test
    void manyWaitersOfAKeyShareTheEarliestWakeUp() {
        wakeUps.within("a", 200);
        wakeUps.within("a", 3);
        wakeUps.within("a", 100);
        wakeUps.within("b", 100);

        timers.tasks.get(1).run();
        assertThat(woken).containsExactly("a");
        timers.tasks.forEach(Runnable::run);
        assertThat(woken).containsExactly("a", "b");

        wakeUps.within("a", 300);
        timers.tasks.forEach(Runnable::run);
        assertThat(woken).containsExactly("a", "b", "a");
    }

    private static final class Timers implements Scheduler {

        final List<Runnable> tasks = new ArrayList<>();

        @Override
        public long nanoTime() {
            return 0;
        }

        @Override
        public Task schedule(long delayNanos, Runnable task) {
            tasks.add(task);
            return Task.NONE;
        }

        @Override
        public void dispatch(Runnable callback) {
            callback.run();
        }

        @Override
        public void close() {
            tasks.clear();
        }
    }
}
