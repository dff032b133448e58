package io.lockonce.bench;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.VersionRequest;

/** The ways to make a call idempotent, in the scaling table. */
enum Strategy {
    UNIQUE_KEY("Unique key"),
    TOKEN("Token"),
    STATE_MACHINE("State machine"),
    VERSION("Version");

    private static final StateMachine<String> ORDER = StateMachine.builder("order", String.class)
            .table("orders")
            .allow("CREATED", "PAID")
            .build();

    final String title;

    Strategy(String title) {
        this.title = title;
    }

    /** Returns a call for this order. However often it is made, the work should run once. */
    Runnable call(IdempotencyTemplate template, long order, IdempotentWork<String, RuntimeException> work) {
        return switch (this) {
            case UNIQUE_KEY ->
                () -> template.execute(IdempotencyRequest.ofKey("pay", "order-" + order), String.class, work);
            case TOKEN -> {
                IdempotencyRequest request = IdempotencyRequest.ofToken("checkout", template.issueToken("checkout"))
                        .anonymous(true);
                yield () -> template.execute(request, String.class, work);
            }
            case STATE_MACHINE -> () -> template.transition(TransitionRequest.of(ORDER, order, "PAID"), work);
            case VERSION -> () -> template.change(VersionRequest.newer("orders", order, 1L), work);
        };
    }
}
