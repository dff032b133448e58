package io.lockonce.lock.spring.integration;

import io.lockonce.lock.LockTemplate;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.springframework.integration.support.locks.LockRegistry;

/**
 * A {@link LockRegistry} whose locks are those of {@link LockTemplate#asLock}. It keeps nothing for a key, and locks
 * are renewed by themselves, so there is nothing to expire or renew.
 */
// Integration 6.5 has no type parameter here, and reflection on a class that passes one fails there.
@SuppressWarnings("rawtypes")
public final class LockonceLockRegistry implements LockRegistry {

    private final LockTemplate locks;

    /** Creates a registry on the template's default backend. */
    public LockonceLockRegistry(LockTemplate locks) {
        this.locks = Objects.requireNonNull(locks, "locks");
    }

    /**
     * Returns the lock whose key is this value's text, so {@code 7}, {@code 7L} and {@code "7"} are one lock.
     *
     * @throws IllegalArgumentException unless the value is text, a number, a UUID or an enum constant, and its text is
     *     a valid key
     */
    @Override
    public Lock obtain(@Nullable Object lockKey) {
        if (lockKey instanceof Enum<?> constant) {
            return locks.asLock(constant.name());
        }
        if (lockKey instanceof CharSequence || lockKey instanceof Number || lockKey instanceof UUID) {
            return locks.asLock(lockKey.toString());
        }
        throw new IllegalArgumentException("The lock key is "
                + (lockKey == null ? "null" : "a " + lockKey.getClass().getTypeName())
                + ". Use a string, a number, a UUID or an enum constant, whose text is the same in every JVM.");
    }
}
