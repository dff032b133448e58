package io.lockonce.idempotent.internal.operations;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.RecordHandle;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.step.UnknownOutcomes;
import io.lockonce.internal.Keys;
import io.lockonce.support.boot.StarterUsage;
import java.security.Principal;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.lang.Nullable;

/**
 * Lets an operator look a key up, list the unknown outcomes, and resolve them. It never shows what a record holds.
 *
 * <p>All parameters are declared optional and checked here, because Actuator's own error does not name a missing one.
 */
@WebEndpoint(id = "idempotency")
@SuppressWarnings("deprecation") // Spring's Nullable is the only mark of an optional parameter that Boot 3.5 reads too.
record IdempotencyEndpoint(
        StarterUsage usage,
        ObjectProvider<IdempotencyEngine> engine,
        ObjectProvider<RecordStoreRegistry> stores,
        ObjectProvider<ResultFormats> results,
        EndpointProperties properties) {

    private static final Logger log = LoggerFactory.getLogger(IdempotencyEndpoint.class);

    /**
     * The Actuator endpoint.
     *
     * @param resolveEnabled Whether the idempotency endpoint may forget keys and mark them completed.
     */
    @ConfigurationProperties("lockonce.idempotent.endpoint")
    record EndpointProperties(@DefaultValue("false") boolean resolveEnabled) {}

    @ReadOperation
    WebEndpointResponse<Map<String, Object>> lookUp(
            @Nullable String name,
            @Nullable String key,
            @Nullable String strategy,
            @Nullable String tenant,
            @Nullable String user,
            @Nullable String consumerGroup,
            @Nullable String store) {
        return answer(() -> {
            KeyAddress address = KeyAddress.parse(name, key, strategy, new Caller(tenant, user), consumerGroup, store);
            KeyState state = engine.getObject()
                    .locate(address.request())
                    .map(RecordHandle::state)
                    .orElse(KeyState.ABSENT);
            return new WebEndpointResponse<>(address.describe(state));
        });
    }

    @WriteOperation
    WebEndpointResponse<Map<String, Object>> resolve(
            SecurityContext security,
            @Nullable String action,
            @Nullable String name,
            @Nullable String key,
            @Nullable String strategy,
            @Nullable String tenant,
            @Nullable String user,
            @Nullable String consumerGroup,
            @Nullable String store,
            @Nullable String result,
            @Nullable String retention) {
        return ifEnabled(() -> apply(
                OperatorAction.parse(action, result, retention, results.getObject()),
                KeyAddress.parse(name, key, strategy, new Caller(tenant, user), consumerGroup, store),
                security.getPrincipal()));
    }

    @ReadOperation
    WebEndpointResponse<Map<String, Object>> list(
            @Selector String list,
            @Nullable String name,
            @Nullable String olderThan,
            @Nullable String after,
            @Nullable Integer limit) {
        return answer(() -> onList(list, actions -> actions.list(name, olderThan, after, limit)));
    }

    @WriteOperation
    WebEndpointResponse<Map<String, Object>> resolveListed(
            SecurityContext security,
            @Selector String list,
            @Nullable String id,
            @Nullable String action,
            @Nullable String step,
            @Nullable String result) {
        return ifEnabled(() ->
                onList(list, actions -> actions.resolve(id, action, step, result, nameOf(security.getPrincipal()))));
    }

    private WebEndpointResponse<Map<String, Object>> onList(
            String list, Function<UnknownOutcomeActions, Map<String, Object>> action) {
        if (!list.equalsIgnoreCase("unknown")) {
            return error(404, "There is no list " + Keys.quote(list) + ". Ask for idempotency/unknown.");
        }
        UnknownOutcomeActions actions =
                new UnknownOutcomeActions(stores.getObject().unknownOutcomes(), results.getObject());
        try {
            return new WebEndpointResponse<>(action.apply(actions));
        } catch (IllegalStateException changed) {
            return error(409, String.valueOf(changed.getMessage()));
        }
    }

    private WebEndpointResponse<Map<String, Object>> ifEnabled(
            Supplier<WebEndpointResponse<Map<String, Object>>> operation) {
        return properties.resolveEnabled()
                ? answer(operation)
                : error(403, "Resolving keys is off. Set lockonce.idempotent.endpoint.resolve-enabled=true.");
    }

    private static String nameOf(@Nullable Principal operator) {
        return operator == null ? "an unknown operator" : Keys.quote(String.valueOf(operator.getName()));
    }

    private WebEndpointResponse<Map<String, Object>> apply(
            OperatorAction resolution, KeyAddress address, @Nullable Principal operator) {
        RecordHandle found = engine.getObject().locate(address.request()).orElse(null);
        if (found == null) {
            return error(404, address + " has no record.");
        }
        if (found.state() != resolution.from()) {
            return error(
                    409,
                    address + " is " + found.state() + ", but " + resolution.action() + " needs a key that is "
                            + resolution.from() + ".");
        }
        if (resolution.to() == KeyState.ABSENT && found.hasSteps()) {
            return error(409, UnknownOutcomes.stepsWouldRunAgain(address));
        }
        String by = nameOf(operator);
        // Logged first, because a write that seems to fail may still take effect.
        log.warn("{} is {}, and is being resolved with {} by {}", address, found.state(), resolution.action(), by);
        if (!resolution.write().test(found)) {
            log.warn("{} has changed meanwhile", address);
            return error(409, address + " has changed meanwhile. Look it up again.");
        }
        return new WebEndpointResponse<>(address.describe(resolution.to()));
    }

    private WebEndpointResponse<Map<String, Object>> answer(
            Supplier<WebEndpointResponse<Map<String, Object>>> operation) {
        if (!usage.isInUse()) {
            return error(404, "Nothing in this application has used idempotency yet.");
        }
        try {
            return operation.get();
        } catch (IllegalArgumentException | IdempotencyKeyException e) {
            return error(400, String.valueOf(e.getMessage()));
        } catch (IdempotencyStoreException | ConcurrencyFailureException e) {
            log.error("The idempotency endpoint could not use the store", e);
            return error(503, "The idempotency store failed; the log says how. Look the key up again later.");
        }
    }

    private static WebEndpointResponse<Map<String, Object>> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }
}
