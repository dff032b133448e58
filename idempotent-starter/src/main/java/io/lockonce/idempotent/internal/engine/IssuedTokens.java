package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyException.Reason;
import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.store.RecordStore;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Issues and checks the tokens of {@code @IdempotentToken}. A token's record is separate from the record of the call
 * that uses it, so a failed call leaves the token valid.
 */
public final class IssuedTokens {

    private static final Pattern FORM = Pattern.compile("[A-Za-z0-9_-]{43}");

    private final SecureRandom random = new SecureRandom();
    private final RecordStoreRegistry stores;
    private final IdempotencySettings settings;

    /** For each operation that a method declares with {@code @IdempotentToken}, whether it serves unknown users. */
    private final Map<String, Boolean> anonymous = new ConcurrentHashMap<>();

    /** Keeps each token in its operation's declared store, or else in the default one. */
    public IssuedTokens(RecordStoreRegistry stores, IdempotencySettings settings) {
        this.stores = stores;
        this.settings = settings;
    }

    /** Notes an operation that takes tokens. */
    public void declare(String name, boolean servesUnknownUsers) {
        anonymous.merge(name, servesUnknownUsers, Boolean::logicalOr);
    }

    /** Tells whether the operation serves unknown users, if it has been declared. */
    public Optional<Boolean> isAnonymous(String name) {
        return Optional.ofNullable(anonymous.get(name));
    }

    /** Returns a new token for one operation and caller. */
    public String issue(String name, Caller caller) {
        byte[] bytes = new byte[32];
        random.nextBytes(bytes);
        String token = Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
        String id = id(IdempotencyRequest.ofToken(name, token), caller);
        Duration lifetime = settings.tokenLifetime();
        storeOf(name).put(id, String.valueOf(lifetime.toMillis()), lifetime);
        return token;
    }

    /** Returns the lifetime that the request's token was issued with, if it is this caller's and has not expired. */
    Optional<Duration> lifetime(IdempotencyRequest request, Caller caller) {
        if (!FORM.matcher(request.settings().key()).matches()) {
            throw refusal(request);
        }
        return storeOf(request.settings().name())
                .findAsCaller(id(request, caller))
                .filter(record -> record.state() == KeyState.COMPLETED)
                .map(record -> Duration.ofMillis(Long.parseLong(record.result())));
    }

    static IdempotencyKeyException refusal(IdempotencyRequest request) {
        return new IdempotencyKeyException(
                Reason.INVALID_TOKEN,
                request + " was given a token that has expired, or was not issued for it and this user.");
    }

    /** Ignores a request's own store, which is not known when the token is issued. */
    private RecordStore storeOf(String operation) {
        return stores.of(operation, null).main().store();
    }

    private String id(IdempotencyRequest request, Caller caller) {
        IdempotencyRequest.Settings asked = request.settings();
        return Sha256.of(
                settings.application(), caller.tenant(), null, asked.name(), "ISSUED", caller.user(), asked.key());
    }
}
