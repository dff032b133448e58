package io.lockonce.test.spring;

import io.lockonce.internal.Keys;
import io.lockonce.lock.leader.LeaderCandidate;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.leader.LeaderTerm;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;

/**
 * Elects and revokes the application in a test with {@link InMemoryLockonce}. The application has no rival there, so it
 * leads all of its roles when each test method begins.
 *
 * <p>Both methods throw an {@link IllegalArgumentException} for a role that the application does not stand for, and an
 * {@link AssertionError} if the application has not followed within ten seconds.
 */
public final class TestLeaders {

    private static final Duration CALLBACK_WAIT = Duration.ofSeconds(1);

    private static final Duration STANDING_AGAIN = Duration.ofSeconds(5);

    private final Collection<TestBackend> backends;
    private final Supplier<LeaderElection> election;
    private final Set<String> revoked = ConcurrentHashMap.newKeySet();

    TestLeaders(Collection<TestBackend> backends, Supplier<LeaderElection> election) {
        this.backends = backends;
        this.election = election;
    }

    /**
     * Ends the application's term as a loss would, and lets a rival lead until {@link #elect} or the end of the test
     * method. It returns when the role's work has stopped and every {@link LeaderCandidate#onRevoked} has returned.
     */
    public void revoke(String role) {
        var unused = election.get().isLeader(role);
        String key = LeaderElection.keyOf(role);
        revoked.add(role);
        backends.forEach(backend -> backend.bar(key));
        // The application asks again only when its work has stopped. A grant may have been on its way until now.
        awaitThat("the work of role " + Keys.quote(role) + " did not stop", () -> {
            for (TestBackend backend : backends) {
                backend.holders().stream()
                        .filter(claim -> claim.key().equals(key))
                        .forEach(backend::lose);
            }
            return backends.stream().anyMatch(backend -> backend.hasRefused(key));
        });
    }

    /**
     * Makes the application the leader, unless it is. It returns when every {@link LeaderCandidate#onElected} has
     * returned, or has run for a second.
     *
     * @return the term
     */
    public LeaderTerm elect(String role) {
        String key = LeaderElection.keyOf(role);
        revoked.remove(role);
        backends.forEach(backend -> backend.unbar(key));
        AtomicReference<LeaderTerm> term = new AtomicReference<>();
        awaitThat("the application was not elected for role " + Keys.quote(role), () -> {
            election.get().term(role).ifPresent(term::set);
            election.get().awaitCallbacks(role, CALLBACK_WAIT);
            return term.get() != null;
        });
        return Objects.requireNonNull(term.get());
    }

    void afterTest() {
        revoked.forEach(role -> backends.forEach(backend -> backend.unbar(LeaderElection.keyOf(role))));
        revoked.clear();
    }

    /** An earlier test may have ended a term. One whose candidate always fails is left for the test to find. */
    void beforeTest() throws InterruptedException {
        long deadline = System.nanoTime() + STANDING_AGAIN.toNanos();
        for (String role : election.get().roles()) {
            while (!election.get().isLeader(role) && System.nanoTime() - deadline < 0) {
                Thread.sleep(5);
            }
        }
    }

    private static void awaitThat(String failure, Callable<Boolean> condition) {
        try {
            Awaitility.await()
                    .pollInSameThread()
                    .dontCatchUncaughtExceptions()
                    .pollInterval(Duration.ofMillis(5))
                    .atMost(Duration.ofSeconds(10))
                    .until(condition);
        } catch (ConditionTimeoutException e) {
            throw new AssertionError("Within ten seconds, " + failure + ".", e);
        }
    }
}
