package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotentToken;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The operations that methods have declared with {@link IdempotentToken}. */
public final class TokenOperations {

    private final Map<String, Boolean> anonymous = new ConcurrentHashMap<>();

    /** Creates an empty registry. */
    public TokenOperations() {}

    void declare(String name, boolean open) {
        anonymous.merge(name, open, Boolean::logicalOr);
    }

    /** Tells whether the operation serves unknown users, if it has been declared. */
    public Optional<Boolean> isAnonymous(String name) {
        return Optional.ofNullable(anonymous.get(name));
    }
}
