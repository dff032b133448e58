package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.RedisServer;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Redis forgets a lock while it is held. */
abstract class DataLossContract extends ContractFixture {

    final String lockName = new KeyLayout("lockonce").lock(key);

    /** Returns the server that has {@link #key} now. */
    abstract RedisServer primary();

    @Override
    protected List<String> entriesInStore() {
        return primary().call("KEYS *");
    }

    enum Loss {
        FLUSHDB,
        FLUSHALL,
        RESTART;

        void strike(RedisServer server) {
            if (this == RESTART) {
                server.restart();
            } else {
                server.call(name());
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aHolderKeepsItsLockAndTokenAndNobodyElseEnters(Loss loss) throws Exception {
        LockEngine rival = jvm();
        LockEngine holder = jvm();
        Future<Long> waiter;
        long token;
        try (LockHandle lock = holder.acquire(LockRequest.of(key))) {
            token = lock.fencingToken();

            loss.strike(primary());
            waiter = inBackground(() -> rival.execute(key, LockHandle::fencingToken));

            // Granted only once the grace period of the key's group is over.
            rival.execute(inSameGroup(), LockHandle::fencingToken);
            assertThat(primary().call("GET " + lockName))
                    .singleElement()
                    .asString()
                    .startsWith(token / 1024 + " ");
            assertThat(waiter).isNotDone();
            assertThat(lock.isHeld()).isTrue();
        }
        assertThat(waiter.get()).isGreaterThan(token);
    }

    String inSameGroup() {
        KeyLayout layout = new KeyLayout("lockonce");
        return IntStream.iterate(0, i -> i + 1)
                .mapToObj(i -> key + i)
                .filter(other -> layout.groupOf(other) == layout.groupOf(key))
                .findFirst()
                .orElseThrow();
    }
}
