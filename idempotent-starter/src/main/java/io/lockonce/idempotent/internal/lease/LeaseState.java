package io.lockonce.idempotent.internal.lease;

/**
 * The states of a call under a lease. Every transition is in {@link #after}. In four states the call must make one
 * write, which is repeated until the store confirms it.
 */
enum LeaseState {
    /** The claim has been sent. */
    CLAIMING,
    /** The call holds the record, and renews its lease. */
    RUNNING,
    /** The work has returned its result, and waits for the transaction that it ran in. */
    AWAITING_COMMIT,
    /** The work has taken effect. The result must be stored. */
    COMPLETING,
    /** The work may run again. The record must be deleted. */
    RELEASING,
    /** The work may have taken effect, and must not run again. The lease must be ended, and the record kept. */
    LAPSING,
    /** The claim got no answer, and may still arrive. It must be marked as withdrawn. */
    WITHDRAWING,
    /** Nothing more will be written. */
    ENDED;

    /** What can happen to a call. */
    enum Event {
        GRANTED,
        DENIED,
        UNANSWERED,
        RETURNED,
        COMMITTED,
        /** It has failed or was rolled back, and can be tried again. */
        FAILED_RETRYABLY,
        /** It has failed or was rolled back, and a second try could repeat its effect. */
        FAILED_IN_DOUBT,
        /** Nobody knows how it has ended, or even whether, so it is left as a crash would leave it. */
        ABANDONED,
        WRITTEN
    }

    /** Returns the next state, or throws an {@link IllegalStateException} if the event cannot happen in this one. */
    LeaseState after(Event event) {
        LeaseState next = switch (this) {
            case CLAIMING ->
                switch (event) {
                    case GRANTED -> RUNNING;
                    case DENIED -> ENDED;
                    case UNANSWERED -> WITHDRAWING;
                    default -> null;
                };
            case RUNNING, AWAITING_COMMIT ->
                switch (event) {
                    case RETURNED -> this == RUNNING ? AWAITING_COMMIT : null;
                    case COMMITTED -> this == AWAITING_COMMIT ? COMPLETING : null;
                    case FAILED_RETRYABLY -> RELEASING;
                    case FAILED_IN_DOUBT -> LAPSING;
                    case ABANDONED -> ENDED;
                    default -> null;
                };
            case COMPLETING, RELEASING, LAPSING, WITHDRAWING -> event == Event.WRITTEN ? ENDED : null;
            case ENDED -> null;
        };
        if (next == null) {
            throw new IllegalStateException("A leased call that is " + this + " cannot be " + event + ".");
        }
        return next;
    }

    /** Tells whether the call has run or still may, so that its record must not go to another. */
    boolean needsRecord() {
        return this == RUNNING || this == AWAITING_COMMIT || this == COMPLETING;
    }
}
