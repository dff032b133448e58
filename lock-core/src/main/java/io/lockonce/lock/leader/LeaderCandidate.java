package io.lockonce.lock.leader;

/**
 * Work that only the leader of a role may do. With the Spring Boot starter, each such bean stands for its role.
 *
 * <p>For each term, both methods are called once, in order, on a thread that serves only this candidate. The instance
 * does not stand again until they have returned. If the term ends by choice, no rival is elected before that either.
 */
public interface LeaderCandidate {

    /** Returns the role, which is read once. Applications with the same store and prefix share their roles. */
    String role();

    /**
     * Called when this instance has become the leader. It may return at once, or work while the term {@linkplain
     * LeaderTerm#isActive is active}. If it is still running when the term ends, its thread is interrupted.
     *
     * @throws Exception if it cannot lead. That is logged, and the instance {@linkplain LeaderTerm#resign resigns}.
     */
    void onElected(LeaderTerm term) throws Exception;

    /**
     * Called when the term has ended and {@link #onElected} has returned or thrown. It must stop what that has started.
     *
     * @throws Exception which is logged
     */
    default void onRevoked(LeaderTerm term) throws Exception {}
}
