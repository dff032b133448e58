package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.test.server.Relay;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.support.JdbcUtils;

/** What holds for records under a lease. */
abstract class LeaseContract extends RemoteStoreContract {

    private Relay relay;
    private RunningApplication remote;

    @Override
    boolean transactional() {
        return false;
    }

    @BeforeAll
    void startBehindRelay() {
        relay = new Relay();
        remote = start(relay::route, "lockonce.idempotent.lease-time=1500ms");
    }

    @AfterAll
    void stopBehindRelay() {
        remote.close();
        relay.close();
    }

    @AfterEach
    void heal() {
        relay.heal();
        eventually()
                .ignoreException(IdempotencyStoreException.class)
                .until(() -> remote.template.lookUp(request()) != null);
    }

    @Test
    void aLiveCallKeepsItsKeyForLongerThanItsLeaseThoughItsPoolIsExhausted() throws Exception {
        Held held = hold(remote, request());
        List<Connection> taken = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            taken.add(remote.context.getBean(DataSource.class).getConnection());
        }

        assertThatThrownBy(() -> run(second, request().waitTime(Duration.ofSeconds(2))))
                .isInstanceOf(IdempotencyInProgressException.class);

        assertThat(second.template.lookUp(request())).isEqualTo(KeyState.RUNNING);
        assertThatThrownBy(() -> second.template.forget(request())).isInstanceOf(IdempotencyInProgressException.class);
        assertThat(held.finish()).isEqualTo(run(second));
        taken.forEach(JdbcUtils::closeConnection);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStalledCallCanNeitherOverwriteNorDeleteItsSuccessorsRecord(boolean succeeds) {
        Held stalled = hold(remote, request());
        relay.cut();
        Held successor = hold(second, request());
        heal();

        stalled.succeeds().complete(succeeds);

        assertThatThrownBy(stalled.result()::join)
                .hasCauseInstanceOf(succeeds ? IdempotencyOutcomeUnknownException.class : IllegalStateException.class);
        assertThat(first.template.lookUp(request())).isEqualTo(KeyState.RUNNING);
        assertThat(successor.finish()).isEqualTo(run(first));
    }

    @Test
    void aTransactionWhoseLeaseIsLostRollsBack() {
        assertThatThrownBy(() -> first.transaction().executeWithoutResult(transaction -> {
                    remote.template.execute(request(), String.class, () -> first.act(key));
                    relay.cut();
                    inBackground(() -> run(second)).join();
                }))
                .isInstanceOf(IdempotencyOutcomeUnknownException.class);

        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aCompletionThatFailsIsRetriedAndDoesNotFailTheCall() {
        IdempotencyRequest once = request().onUnknownOutcome(UnknownOutcome.REJECT);
        String result = remote.template.execute(once, String.class, () -> {
            relay.cut();
            return "done";
        });

        relay.heal();

        eventually().until(() -> second.template.lookUp(once) == KeyState.COMPLETED);
        assertThat(run(second)).isEqualTo(result);
    }

    @Test
    void anUnknownOutcomeCanBeRefusedUntilItIsResolved() {
        IdempotencyRequest once = request().onUnknownOutcome(UnknownOutcome.REJECT);
        hold(remote, once);
        assertThatIllegalStateException().isThrownBy(() -> second.template.resolve(once, "too soon"));
        relay.cut();

        assertThatThrownBy(() -> run(second, once)).isInstanceOf(IdempotencyOutcomeUnknownException.class);
        assertThatThrownBy(() -> run(second, request().payload("other")))
                .isInstanceOf(IdempotencyConflictException.class);
        assertThat(second.template.lookUp(once)).isEqualTo(KeyState.OUTCOME_UNKNOWN);
        second.template.resolve(once, "paid");

        assertThat(run(first, once)).isEqualTo("paid");
        assertThat(first.effects(key)).isZero();
    }

    @Test
    void aRejectingCallThatCouldNotCommitIsNotRunAgain() {
        IdempotencyRequest once = request().onUnknownOutcome(UnknownOutcome.REJECT);

        assertThatThrownBy(() -> first.transaction().executeWithoutResult(transaction -> {
                    remote.template.execute(once, String.class, () -> "charged");
                    relay.cut();
                    eventually()
                            .until(() -> inBackground(() -> second.template.lookUp(once))
                                            .join()
                                    == KeyState.OUTCOME_UNKNOWN);
                    heal();
                }))
                .isInstanceOf(IdempotencyOutcomeUnknownException.class);

        assertThatThrownBy(() -> run(second, once)).isInstanceOf(IdempotencyOutcomeUnknownException.class);
    }
}
