package io.lockonce.lock.engine;

/** A mistake that real locks have made. The simulation must catch each. */
enum Flaw {
    NONE,
    RELEASE_WITHOUT_OWNER_CHECK,
    NO_RENEWAL,
    DEADLINE_FROM_THE_REPLY,
    NO_GRACE_PERIOD,
    EVICTABLE_LOCKS
}
