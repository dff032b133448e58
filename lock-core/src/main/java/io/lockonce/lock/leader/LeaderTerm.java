package io.lockonce.lock.leader;

import io.lockonce.lock.LockHandle;

/**
 * One instance's time as the leader of a role, and the lock that it holds meanwhile. Its {@linkplain #fencingToken
 * token} is higher than that of every earlier term of the role. Any thread may use it.
 */
public interface LeaderTerm extends LockHandle {

    /** Returns the role. */
    String role();

    /**
     * Tells whether the leader should go on working. It turns false for good at a loss, a resignation or a shutdown,
     * before a rival can be elected. After the last two, {@link #isHeld} stays true until the work has ended.
     */
    boolean isActive();

    /**
     * Ends the term without waiting. The next instance in line is elected once this one's work for the role has ended.
     * This one stands again a second after that.
     */
    void resign();

    /**
     * Runs the listener once, on a thread of its own, when the term ends or now if it has. Use it to end a call in
     * {@link LeaderCandidate#onElected} that ignores interrupts, for example by closing its socket.
     */
    void onEnded(Runnable listener);

    /** Does the same as {@link #resign}. */
    @Override
    default void close() {
        resign();
    }
}
