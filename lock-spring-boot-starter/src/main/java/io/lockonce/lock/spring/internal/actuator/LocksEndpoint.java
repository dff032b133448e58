package io.lockonce.lock.spring.internal.actuator;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.engine.LockAdmin;
import io.lockonce.lock.leader.LeaderElection;
import java.security.Principal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.lang.Nullable;

/**
 * Shows who holds and awaits locks across the fleet. Its bodies are maps, so no setting of a JSON mapper renames
 * them.
 */
@WebEndpoint(id = "locks")
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter by Spring's annotation, and not by JSpecify's.
record LocksEndpoint(Supplier<List<LockAdmin>> admins, Supplier<Optional<LeaderElection>> election, Settings settings) {

    private static final Logger log = LoggerFactory.getLogger(LocksEndpoint.class);
    private static final int DEFAULT_PAGE = 100;

    /**
     * Actuator's locks endpoint.
     *
     * @param releaseEnabled Whether the locks endpoint may force the release of a lock.
     */
    @ConfigurationProperties("lockonce.lock.endpoint")
    record Settings(boolean releaseEnabled) {}

    @ReadOperation
    public WebEndpointResponse<Map<String, ?>> locks(
            @Nullable String backend, @Nullable String key, @Nullable String cursor, @Nullable Integer size) {
        return on(backend, (admin, name) -> {
            LockAdmin.Page page = key != null
                    ? new LockAdmin.Page(List.of(admin.inspect(name, key)), null)
                    : admin.list(name, cursor, Objects.requireNonNullElse(size, DEFAULT_PAGE));
            Map<String, Object> body = new LinkedHashMap<>();
            body.put("backend", name);
            body.put("locks", page.locks().stream().map(LocksEndpoint::describe).toList());
            putIfKnown(body, "next", page.next());
            if (backend == null && key == null && cursor == null) {
                election.get().ifPresent(inUse -> body.put("leaders", leaders(inUse, admin, name)));
            }
            return new WebEndpointResponse<>(body);
        });
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, ?>> release(
            SecurityContext security, @Nullable String backend, @Nullable String key, @Nullable String holder) {
        if (!settings.releaseEnabled()) {
            return error(403, "Forced release is off. Set lockonce.lock.endpoint.release-enabled=true.");
        } else if (key == null || holder == null) {
            return error(400, "Give the key, and as holder the id that this endpoint shows for it.");
        }
        Principal operator = security.getPrincipal();
        log.warn(
                "The release of lock {} is asked for by {}",
                Keys.quote(key),
                operator == null ? "an unknown operator" : Keys.quote(String.valueOf(operator.getName())));
        return on(
                backend,
                (admin, name) -> admin.revoke(name, key, holder)
                        ? new WebEndpointResponse<>(
                                Map.of("message", "The holder's renewals are refused, so it will lose the lock."), 202)
                        : error(409, "That is not a holder of the key."));
    }

    private WebEndpointResponse<Map<String, ?>> on(
            @Nullable String backend, BiFunction<LockAdmin, String, WebEndpointResponse<Map<String, ?>>> operation) {
        List<LockAdmin> all = admins.get();
        if (all.isEmpty()) {
            return error(404, "No lock engine of Lockonce's is in use in this application.");
        }
        String name = backend == null ? all.get(0).backends().get(0) : backend;
        LockAdmin admin = all.stream()
                .filter(each -> each.backends().stream().anyMatch(name::equalsIgnoreCase))
                .findFirst()
                .orElse(all.get(0));
        try {
            return operation.apply(admin, name);
        } catch (IllegalArgumentException e) {
            return error(400, String.valueOf(e.getMessage()));
        } catch (LockBackendException e) {
            return error(503, String.valueOf(e.getMessage()));
        }
    }

    private static List<Map<String, Object>> leaders(LeaderElection election, LockAdmin admin, String backend) {
        List<Map<String, Object>> leaders = new ArrayList<>();
        for (String role : election.roles()) {
            Map<String, Object> body = new LinkedHashMap<>();
            body.put("role", role);
            body.put("thisInstance", election.isLeader(role));
            admin.inspect(backend, LeaderElection.keyOf(role))
                    .holders()
                    .forEach(holder -> body.put("leader", describe(holder)));
            leaders.add(body);
        }
        return leaders;
    }

    private static Map<String, ?> describe(LockAdmin.KeyStatus status) {
        Map<String, Object> body = new LinkedHashMap<>();
        body.put("key", status.key());
        body.put(
                "holders",
                status.holders().stream().map(LocksEndpoint::describe).toList());
        body.put(
                "waiters",
                status.waiters().stream().map(LocksEndpoint::describe).toList());
        return body;
    }

    private static Map<String, ?> describe(LockAdmin.Party party) {
        Map<String, Object> body = new LinkedHashMap<>();
        body.put("id", party.id());
        putIfKnown(body, "application", party.application());
        putIfKnown(body, "host", party.host());
        putIfKnown(body, "since", party.since());
        if (party.revoked()) {
            body.put("revoked", true);
        }
        return body;
    }

    private static void putIfKnown(Map<String, Object> body, String field, @Nullable Object value) {
        if (value != null) {
            body.put(field, value.toString());
        }
    }

    private static WebEndpointResponse<Map<String, ?>> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }
}
