package io.lockonce.lock.internal.request;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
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
public record ResolvedRequest(
        String name,
        Duration waitTime,
        Duration lease,
        Duration minHold,
        int limit,
        @Nullable Thread thread,
        Map<String, String> aliases) {

    /** What a request gets if it sets nothing. */
    public record Defaults(Duration waitTime, Duration leaseTime) {}

    /** Throws a {@link LockException} if the backend cannot do what the request asks. */
    public static ResolvedRequest of(
            LockRequest request, LockBackend backend, Defaults defaults, @Nullable Thread thread) {
        String missing = missingAbility(backend, request);
        if (missing != null) {
            throw new LockException(Reason.UNSUPPORTED, request.key(), missing, null);
        }
        return new ResolvedRequest(
                request.name(),
                request.waitTime().orElse(request.minHold().isPresent() ? Duration.ZERO : defaults.waitTime()),
                request.leaseTime().orElse(defaults.leaseTime()),
                request.minHold().orElse(Duration.ZERO),
                request.mode() == LockMode.READ ? Claim.READER : request.permits(),
                thread,
                backend.aliases(request.keys()));
    }

    /** Returns why the backend cannot serve the request, or null if it can. */
    public static @Nullable String missingAbility(LockBackend backend, LockRequest request) {
        String wanted = null;
        if ((request.mode() == LockMode.READ || request.permits() > 1)
                && !backend.abilities().contains(Ability.SHARING)) {
            wanted = "read locks or permits. Use redis, zookeeper, etcd or jdbc for it.";
        } else if (!request.minHold().orElse(Duration.ZERO).isZero()
                && !backend.abilities().contains(Ability.MIN_HOLD)) {
            wanted = "minHold above zero. Use redis or jdbc for it.";
        }
        return wanted == null
                ? null
                : "Lock " + Keys.quote(request.key()) + " was refused: backend " + backend.name() + " has no " + wanted;
    }

    public Claim claim(String key, String owner) {
        return new Claim(
                key,
                owner,
                minHold.compareTo(lease) > 0 ? minHold : lease,
                thread == null ? 0 : thread.getId(),
                limit,
                aliasOf(key));
    }

    public String aliasOf(String key) {
        return aliases.isEmpty() ? key : aliases.getOrDefault(key, key);
    }

    /** Returns what is left of the wait. */
    public Duration waitAfter(long spentNanos) {
        return waitTime.equals(LockRequest.FOREVER)
                ? waitTime
                : Duration.ofNanos(Math.max(0, waitTime.toNanos() - spentNanos));
    }

    /** A minimum hold lengthens the store's lease, but a loss should be noticed as soon as without one. */
    public Duration atMostLease(Duration validity) {
        return validity.compareTo(lease) > 0 ? lease : validity;
    }

    public ResolvedRequest waiting(Duration other) {
        return new ResolvedRequest(name, other, lease, minHold, limit, thread, aliases);
    }

    public boolean isOrphaned() {
        return thread != null && !thread.isAlive();
    }
}
