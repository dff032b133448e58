package io.lockonce.lock;

/** Whether a holder keeps out everyone, or only writers. */
public enum LockMode {
    /** Excludes every other holder. A writer may also take the lock for reading. */
    WRITE,

    /** Shares with other readers. A reader that arrives after a waiting writer waits behind it. */
    READ
}
