package io.lockonce.lock.engine;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request with its defaults filled in.
 *
 * @param limit as in {@link Claim}
 * @param thread the one that will hold the lock, or null for asynchronous work
 * @param aliases as the backend gave them on the caller's thread
 */
record ResolvedRequest(
        BackendDriver driver,
        String name,
        Duration waitTime,
        Duration lease,
        Duration minHold,
        int limit,
        @Nullable Thread thread,
        Map<String, String> aliases) {

    /** Throws a {@link LockException} if the backend cannot do what the request asks. */
    static ResolvedRequest of(BackendDriver driver, LockRequest request, @Nullable Thread thread) {
        String missing = missingAbility(driver, request);
        if (missing != null) {
            throw new LockException(Reason.UNSUPPORTED, request.key(), missing, null);
        }
        return new ResolvedRequest(
                driver,
                request.name(),
                request.waitTime().orElse(request.minHold().isPresent() ? Duration.ZERO : driver.settings.waitTime()),
                request.leaseTime().orElse(driver.settings.leaseTime()),
                request.minHold().orElse(Duration.ZERO),
                request.mode() == LockMode.READ ? Claim.READER : request.permits(),
                thread,
                driver.backend.aliases(request.keys()));
    }

    /** Returns why the backend cannot serve the request, or null if it can. */
    static @Nullable String missingAbility(BackendDriver driver, LockRequest request) {
        String wanted = null;
        if ((request.mode() == LockMode.READ || request.permits() > 1) && !driver.can(Ability.SHARING)) {
            wanted = "read locks or permits. Use redis, zookeeper or jdbc for it.";
        } else if (!request.minHold().orElse(Duration.ZERO).isZero() && !driver.can(Ability.MIN_HOLD)) {
            wanted = "minHold above zero. Use redis or jdbc for it.";
        }
        return wanted == null
                ? null
                : "Lock " + Keys.quote(request.key()) + " was refused: backend " + driver.backend.name() + " has no "
                        + wanted;
    }

    Claim claim(String key) {
        return new Claim(
                key,
                driver.newOwner(),
                minHold.compareTo(lease) > 0 ? minHold : lease,
                thread == null ? 0 : thread.getId(),
                limit,
                aliasOf(key));
    }

    String aliasOf(String key) {
        return aliases.isEmpty() ? key : aliases.getOrDefault(key, key);
    }

    /** Returns what is left of the wait. */
    Duration waitAfter(long spentNanos) {
        return waitTime.equals(LockRequest.FOREVER)
                ? waitTime
                : Duration.ofNanos(Math.max(0, waitTime.toNanos() - spentNanos));
    }

    /** A minimum hold lengthens the store's lease, but a loss should be noticed as soon as without one. */
    Duration atMostLease(Duration validity) {
        return validity.compareTo(lease) > 0 ? lease : validity;
    }

    ResolvedRequest waiting(Duration other) {
        return new ResolvedRequest(driver, name, other, lease, minHold, limit, thread, aliases);
    }

    boolean isOrphaned() {
        return thread != null && !thread.isAlive();
    }
}
