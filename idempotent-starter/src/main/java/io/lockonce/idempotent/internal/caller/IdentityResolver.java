package io.lockonce.idempotent.internal.caller;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyCallerException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Settings;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.payload.Fingerprint;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;

/** Decides whom a record belongs to. Where a request has no known user, it belongs to the request's credentials. */
public final class IdentityResolver {

    /** The prefix of a user who is known only by an HTTP session. No principal's name can begin with it. */
    public static final String SESSION_USER = "\0session ";

    private static final String NOBODY = Sha256.of((String) null);
    private static final Identity EVERYBODY = new Identity(Caller.UNKNOWN, Sha256.of(null, "shared"), record -> true);

    private final CallerResolver resolver;
    private final List<Credentials.Source> sources;
    private final ResultCodec json;

    /** Finds the application's resolver, and its web stacks' sources of credentials. */
    public IdentityResolver(ListableBeanFactory beans, ResultCodec json) {
        resolver = DefaultCallerResolver.forBlockingCalls(beans);
        sources = beans.getBeanProvider(Credentials.Source.class).stream().toList();
        this.json = json;
    }

    /** Returns the calling thread's caller. */
    public Caller current() {
        return resolver.resolve();
    }

    /** Returns the tenant and user under which the request's record is found. */
    public Caller scopeOf(IdempotencyRequest request) {
        Settings asked = request.settings();
        return asked.shared()
                ? Caller.UNKNOWN
                : scope(asked, Objects.requireNonNullElseGet(asked.caller(), this::current));
    }

    /**
     * Returns the identity of a call on this thread.
     *
     * @throws IdempotencyCallerException if the operation needs a user, and there is none
     */
    public Identity admit(IdempotencyRequest request) {
        Settings asked = request.settings();
        if (asked.shared()) {
            return EVERYBODY;
        }
        return asked.caller() == null
                ? admit(request, current(), () -> credentials(key -> null))
                : admit(request, asked.caller(), () -> new Credentials(Map.of(), Map.of()));
    }

    /** As the other {@code admit}, for a caller and credentials that were noted on another thread. */
    public Identity admit(IdempotencyRequest request, Caller caller, Supplier<@Nullable Credentials> credentials) {
        Settings asked = request.settings();
        if (asked.shared()) {
            return EVERYBODY;
        }
        Caller scope = scope(asked, caller);
        if (asked.strategy() != Strategy.KEY && scope.user() == null && !asked.anonymous()) {
            throw new IdempotencyCallerException(request + " needs to know its user. If the user has signed in, as"
                    + " through Sa-Token or an interceptor, declare a CallerResolver bean that names them (for a"
                    + " reactive method, a ReactiveCallerResolver). If the operation is open to anybody, set"
                    + " anonymous = true.");
        }
        String user = caller.user();
        Credentials shown = user == null || isSession(user) ? credentials.get() : null;
        shown = user == null && shown == null ? AsyncCredentials.inherited() : shown;
        String digest = digest(user, shown);
        // A guest may have been given a session since the first try.
        String beforeSession = asked.anonymous() && isSession(user)
                ? digest(null, shown == null ? null : shown.withoutSession())
                : digest;
        return new Identity(
                scope,
                digest,
                record -> record.format() == 1
                        ? ownsInFormatOne(record, scope, asked, credentials)
                        : record.user().equals(digest) || record.user().equals(beforeSession));
    }

    /** Returns the credentials of the HTTP request that a call belongs to, if it has one. */
    public @Nullable Credentials credentials(Function<Object, @Nullable Object> context) {
        return Credentials.find(sources, context);
    }

    /** Format 1 stored no credentials, no guest's session, and by default no user outside a request. */
    private boolean ownsInFormatOne(
            StoredRecord record, Caller scope, Settings asked, Supplier<@Nullable Credentials> credentials) {
        boolean hadNoUser = (asked.anonymous() && asked.strategy() == Strategy.TOKEN && isSession(scope.user()))
                || (resolver instanceof DefaultCallerResolver && credentials.get() == null);
        return record.user().equals(Sha256.of(scope.user()))
                || (hadNoUser && record.user().equals(NOBODY));
    }

    private String digest(@Nullable String user, @Nullable Credentials shown) {
        // If the user or session is known, cookies are left out, since they change between tries.
        Map<String, ?> cookies = shown == null || user != null ? Map.of() : shown.cookies();
        if (shown == null || (shown.tokens().isEmpty() && cookies.isEmpty())) {
            return user == null ? NOBODY : Sha256.of(user);
        }
        return Sha256.of(user, Fingerprint.of(List.of(shown.tokens(), cookies), json));
    }

    /** A guest can gain a session between two tries of one key, which must still find its record. */
    private static Caller scope(Settings asked, Caller caller) {
        boolean guest = asked.anonymous() && asked.strategy() == Strategy.CLIENT_KEY && isSession(caller.user());
        return guest ? new Caller(caller.tenant(), null) : caller;
    }

    private static boolean isSession(@Nullable String user) {
        return user != null && user.startsWith(SESSION_USER);
    }
}
