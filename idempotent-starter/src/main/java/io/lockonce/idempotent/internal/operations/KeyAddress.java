package io.lockonce.idempotent.internal.operations;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.caller.IdentityResolver;
import io.lockonce.internal.Keys;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** The key that an operator asks about. Its tenant and user are parameters, never the operator's own. */
record KeyAddress(IdempotencyRequest request, String strategy, Caller caller) {

    /** Throws an {@link IllegalArgumentException} or an {@link IdempotencyKeyException} that names what is wrong. */
    static KeyAddress parse(
            @Nullable String name,
            @Nullable String key,
            @Nullable String strategy,
            Caller caller,
            @Nullable String consumerGroup,
            @Nullable String store) {
        if (name == null || key == null) {
            throw new IllegalArgumentException("The parameter " + (name == null ? "name" : "key") + " is missing.");
        }
        String kind = Objects.requireNonNullElse(strategy, "key");
        IdempotencyRequest request = switch (kind) {
            case "key" -> IdempotencyRequest.ofKey(name, key);
            case "client-key" -> IdempotencyRequest.ofClientKey(name, key);
            case "token" -> IdempotencyRequest.ofToken(name, key);
            default ->
                throw new IllegalArgumentException(
                        "The strategy " + Keys.quote(kind) + " is none of key, client-key and token.");
        };
        if (request.settings().strategy() == Strategy.KEY && caller.user() != null) {
            throw new IllegalArgumentException("A business key is not scoped by user. Leave user out, or for an"
                    + " Idempotency-Key header set strategy to client-key.");
        }
        String group = StringUtils.hasText(consumerGroup) ? consumerGroup : null;
        return new KeyAddress(request.caller(caller).consumerGroup(group).store(store), kind, caller);
    }

    /**
     * Returns the response body. It repeats the parameters, so that a typo shows, but never a token, which is a secret.
     */
    Map<String, Object> describe(KeyState state) {
        IdempotencyRequest.Settings asked = request.settings();
        Map<String, Object> body = new LinkedHashMap<>();
        body.put("name", asked.name());
        if (asked.strategy() != Strategy.TOKEN) {
            body.put("key", asked.key());
        }
        body.put("strategy", strategy);
        body.putAll(scope());
        body.put("state", state.name());
        return body;
    }

    @Override
    public String toString() {
        StringJoiner scope = new StringJoiner(", ", " (", ")").add(strategy);
        scope().forEach((part, value) -> scope.add(part + " " + Keys.quote(value)));
        return request.toString() + scope;
    }

    private Map<String, String> scope() {
        Map<String, String> scope = new LinkedHashMap<>();
        Optional.ofNullable(caller.tenant()).ifPresent(tenant -> scope.put("tenant", tenant));
        // A session's id is a credential.
        Optional.ofNullable(caller.user())
                .ifPresent(
                        user -> scope.put("user", user.startsWith(IdentityResolver.SESSION_USER) ? "a session" : user));
        Optional.ofNullable(request.settings().consumerGroup()).ifPresent(group -> scope.put("consumerGroup", group));
        Optional.ofNullable(request.settings().store()).ifPresent(store -> scope.put("store", store));
        return scope;
    }
}
