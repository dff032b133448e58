package io.lockonce.test.spring;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks, takes and takes away locks in a test with {@link InMemoryLockonce}. Any thread may use it.
 *
 * <p>A key is the whole key, as {@link LockHandle#key()} has it, on whichever backend. Every method throws an
 * {@link IllegalArgumentException} for a key that no lock can have, and an {@link IllegalStateException} if the
 * test's context has no lock engine.
 */
public final class TestLocks {

    private static final Duration RIVALS_LEASE = Duration.ofDays(365);

    private final Collection<TestBackend> backends;
    private final Set<Rival> rivals = ConcurrentHashMap.newKeySet();
    private volatile Set<Claim> heldBeforeTest = Set.of();

    TestLocks(Collection<TestBackend> backends) {
        this.backends = backends;
    }

    /** Fails unless the application holds the key, on any thread or for a minimum hold. A rival does not count. */
    public void assertHeld(String key) {
        if (!isHeld(key)) {
            throw new AssertionError("Lock " + Keys.quote(key) + " should be held, but " + whatIsHeld());
        }
    }

    /** Fails if the application holds the key, on any thread or for a minimum hold. A rival does not count. */
    public void assertNotHeld(String key) {
        if (isHeld(key)) {
            throw new AssertionError("Lock " + Keys.quote(key) + " should not be held, but is.");
        }
    }

    /** As {@link #holdAsRival(LockRequest)}, for an exclusive lock. */
    public Rival holdAsRival(String key) {
        return holdAsRival(LockRequest.of(key));
    }

    /**
     * Takes the request's keys as another JVM would, so that even the calling thread has to wait for them. The
     * request's mode and permits apply; the keys are taken on every backend.
     *
     * @throws IllegalStateException if a key is taken; the rival does not wait
     */
    public Rival holdAsRival(LockRequest request) {
        requireEngine();
        int limit = request.mode() == LockMode.READ ? Claim.READER : request.permits();
        Rival rival = new Rival();
        for (String key : request.keys()) {
            Claim claim = new Claim(key, "rival-" + UUID.randomUUID(), RIVALS_LEASE, 0, limit);
            if (!backends.stream().allMatch(backend -> rival.take(backend.peer(), claim))) {
                rival.close();
                throw new IllegalStateException("A rival cannot take lock " + Keys.quote(key)
                        + ", which is taken. Let its holder finish, or call lose first.");
            }
        }
        rivals.add(rival);
        return rival;
    }

    /**
     * Makes the application lose the lock, as if its lease had run out, and frees the key. By the time this
     * returns, {@link LockHandle#isHeld()} is false for every holder, and their threads are interrupted unless the
     * settings say otherwise. Their calls end with a {@link LockLostException}.
     *
     * @throws IllegalStateException unless the application holds the key
     */
    public void lose(String key) {
        if (!isHeld(key)) {
            throw new IllegalStateException("Lock " + Keys.quote(key) + " cannot be lost, because " + whatIsHeld());
        }
        for (TestBackend backend : backends) {
            backend.holders().stream().filter(claim -> claim.key().equals(key)).forEach(backend::lose);
        }
    }

    void beforeTest() {
        heldBeforeTest = holders().collect(Collectors.toSet());
    }

    void afterTest() {
        rivals.forEach(Rival::close);
        rivals.clear();
        backends.forEach(TestBackend::endMinimumHolds);
        List<String> leftOpen = quotedKeys(holders()
                .filter(claim -> claim.thread() == Thread.currentThread().getId() && !heldBeforeTest.contains(claim)));
        if (!leftOpen.isEmpty()) {
            throw new AssertionError("The test's thread still holds " + leftOpen
                    + ", which later tests would re-enter. Close every LockHandle, and unlock every Lock.");
        }
    }

    private boolean isHeld(String key) {
        Keys.requireValid("lock key", key);
        requireEngine();
        return holders().anyMatch(claim -> claim.key().equals(key));
    }

    private Stream<Claim> holders() {
        return backends.stream().flatMap(backend -> backend.holders().stream());
    }

    private String whatIsHeld() {
        List<String> keys = quotedKeys(holders());
        return "the application holds " + (keys.isEmpty() ? "none." : "only " + keys + ".");
    }

    private static List<String> quotedKeys(Stream<Claim> claims) {
        return claims.map(Claim::key).distinct().sorted().map(Keys::quote).toList();
    }

    private void requireEngine() {
        if (backends.stream().noneMatch(TestBackend::isInUse)) {
            throw new IllegalStateException("This test's context has no lock engine, so nothing in it takes locks."
                    + " Add lock-spring-boot-starter, and do not exclude its auto-configuration.");
        }
    }
}
