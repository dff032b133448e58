package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockException;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spi.Renewal;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ObserverTest extends EngineFixture {

    private final List<String> heard = new CopyOnWriteArrayList<>();

    @BeforeEach
    void listen() {
        engine.observe(new LockObserver() {
            @Override
            public Attempt begin(String name, String backend, String key) {
                heard.add(name + " " + backend + " " + key);
                return new Attempt() {
                    @Override
                    public void refused(LockException failure) {
                        heard.add(
                                failure == null ? "gave up" : failure.getClass().getSimpleName());
                    }

                    @Override
                    public void acquired() {
                        heard.add("acquired");
                    }

                    @Override
                    public void ended(boolean lost) {
                        heard.add(lost ? "lost" : "released");
                    }
                };
            }

            @Override
            public void renewed(String backend, Renewal answer) {
                heard.add(answer.getClass().getSimpleName());
            }
        });
    }

    @Test
    void aHoldIsHeardOnceHoweverOftenItIsReEntered() {
        engine.execute(KEY.name("order"), outer -> engine.execute(KEY, inner -> 1));
        assertThat(heard).containsExactly("order main k", "acquired", "released");
    }

    @Test
    void aLossEndsTheHoldOnce() {
        losing(lock -> store.revoke("k"));
        assertThat(heard).containsExactly("unnamed main k", "acquired", "lost");
    }

    @Test
    void aWaitEndsInItsFailureOrInTheCallersGivingUp() {
        store.heldByRival();
        contender(waiting(0)).failure();
        contender(KEY).interrupt();
        assertThat(heard).containsExactly("unnamed main k", "LockTimeoutException", "unnamed main k", "gave up");
    }

    @Test
    void aRenewalThatIsNeverAnsweredIsHeardOf() {
        holder(KEY);
        clock.advance(10_100);
        assertThat(heard).endsWith("Extended");
        store.renewals.stall();
        clock.advance(12_100);
        assertThat(heard).endsWith("Unknown");
    }

    @Test
    void namesAreBounded() {
        IntStream.range(0, 502).forEach(i -> engine.execute(KEY.name("name-" + i), lock -> 1));
        assertThat(heard)
                .contains("name-499 main k")
                .filteredOn("other main k"::equals)
                .hasSize(2);
    }

    @Test
    void anObserverThatThrowsChangesNothing() {
        engine.observe((name, backend, key) -> {
            throw new IllegalStateException("broken");
        });
        assertThat(contender(KEY).result()).isPositive();
        assertThat(store.releases.sent()).hasSize(1);
        assertThat(heard).endsWith("released");
    }
}
