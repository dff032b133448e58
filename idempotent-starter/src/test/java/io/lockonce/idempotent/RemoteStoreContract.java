package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;

/** What holds on a store that is reached over a network. */
abstract class RemoteStoreContract extends StoreContract {

    @Test
    void whileTheStoreIsDownTheCallDoesNotRun() {
        try (Relay relay = new Relay();
                RunningApplication cutOff = start(relay::route)) {
            AtomicBoolean ran = new AtomicBoolean();
            relay.cut();

            assertThatThrownBy(() -> cutOff.template.execute(request(), Boolean.class, () -> ran.getAndSet(true)))
                    .isInstanceOf(IdempotencyStoreException.class);

            assertThat(ran).isFalse();
            relay.heal();
            afterRecovery().until(() -> run(cutOff) != null);
        }
    }

    @Test
    void aCallThatDiesDoesNotKeepItsKey() {
        try (Relay relay = new Relay();
                RunningApplication dying = start(relay::route, "lockonce.idempotent.lease-time=1s")) {
            Held stalled = hold(dying, request());
            relay.cut();

            String result = run(second);

            relay.heal();
            stalled.succeeds().complete(true);
            catchThrowable(stalled.result()::join);
            afterRecovery().until(() -> run(dying).equals(result));
        }
    }

    /** Hikari notices a broken H2 connection only once it has lain unused for half a second. */
    private static ConditionFactory afterRecovery() {
        return eventually()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(600))
                .ignoreException(IdempotencyStoreException.class);
    }
}
