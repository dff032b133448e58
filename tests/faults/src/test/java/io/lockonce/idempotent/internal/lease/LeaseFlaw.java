package io.lockonce.idempotent.internal.lease;

/** A mistake that a store or its client could make. The simulation must catch each, by the violation named here. */
enum LeaseFlaw {
    NONE(""),
    RELEASE_WITHOUT_OWNER_CHECK("took effect twice"),
    RELEASE_AFTER_A_FAILURE_IN_DOUBT("took effect twice"),
    NO_NOTE_OF_A_WITHDRAWN_CLAIM("is blocked"),
    NO_GRACE_PERIOD("ran after it had completed");

    final String violation;

    LeaseFlaw(String violation) {
        this.violation = violation;
    }
}
