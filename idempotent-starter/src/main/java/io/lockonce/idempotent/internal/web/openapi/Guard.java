package io.lockonce.idempotent.internal.web.openapi;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import io.lockonce.idempotent.OnDuplicate;
import io.lockonce.idempotent.internal.web.KeyHeader;
import org.jspecify.annotations.Nullable;

/**
 * What a client must know of one annotation.
 *
 * @param header the one that the client sends, if any
 * @param required whether each request must have that header
 * @param keyed whether the key is apart from the request's content, so that it can be missing or reused
 */
record Guard(@Nullable String header, boolean required, boolean keyed, boolean needsUser, OnDuplicate onDuplicate) {

    /** {@code always} is false if only some paths of the mapping are guarded. */
    static Guard of(Idempotent declared, boolean always) {
        boolean fromClient = declared.key().isEmpty();
        return new Guard(
                fromClient ? KeyHeader.KEY : null,
                fromClient && always && declared.required(),
                true,
                fromClient && !declared.anonymous(),
                declared.onDuplicate());
    }

    /** The header is optional, because a form field can bring the token. */
    static Guard of(IdempotentToken declared) {
        return new Guard(
                declared.token().isEmpty() ? KeyHeader.TOKEN : null,
                false,
                true,
                !declared.anonymous(),
                declared.onDuplicate());
    }

    static Guard of(IdempotentSubmit declared) {
        return new Guard(null, false, false, !declared.anonymous(), declared.onDuplicate());
    }
}
