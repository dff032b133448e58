package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyException.Reason;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FailureReasonTest {

    private static final IdempotencyRequest PAY = IdempotencyRequest.ofKey("pay", "1");

    @AutoClose
    private final RunningApplication app = new RunningApplication(List.of("lockonce.idempotent.store=local"));

    @Test
    void aConflictNamesItsOperation() {
        run(PAY.payload(1));

        assertRefused(() -> run(PAY.payload(2)), Reason.CONFLICT);
    }

    @Test
    void aNestedCallKeepsItsOwnOperation() {
        run(PAY.payload(1));
        IdempotencyRequest order = IdempotencyRequest.ofKey("order", "1");

        assertRefused(() -> app.template.execute(order, String.class, () -> run(PAY.payload(2))), Reason.CONFLICT);
    }

    @Test
    void aCallInsideItselfHasAReasonOfItsOwn() {
        assertRefused(() -> app.template.execute(PAY, String.class, () -> run(PAY)), Reason.CALLED_INSIDE_ITSELF);
    }

    @Test
    void anUnknownTokenIsToldFromAMalformedKey() {
        String token = app.template.issueToken("order");

        assertRefused(() -> run(IdempotencyRequest.ofToken("pay", token)), Reason.INVALID_TOKEN);
    }

    @Test
    void forgettingARunningCallNamesItsOperation() {
        app.template.execute(PAY, String.class, () -> {
            assertRefused(() -> app.template.forget(PAY), Reason.IN_PROGRESS);
            return "done";
        });
    }

    private String run(IdempotencyRequest request) {
        return app.template.execute(request, String.class, () -> "done");
    }

    private static void assertRefused(ThrowingCallable call, Reason reason) {
        assertThatThrownBy(call).isInstanceOfSatisfying(IdempotencyException.class, e -> {
            assertThat(e.reason()).isEqualTo(reason);
            assertThat(e.operation()).contains("pay");
        });
    }
}
