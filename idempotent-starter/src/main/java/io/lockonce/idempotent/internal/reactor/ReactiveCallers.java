package io.lockonce.idempotent.internal.reactor;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.ReactiveCallerResolver;
import io.lockonce.idempotent.internal.advice.ThreadContext;
import io.lockonce.idempotent.internal.caller.DefaultCallerResolver;
import io.lockonce.idempotent.internal.caller.IdentityResolver;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Finds a reactive method's caller: with the application's resolver, or else in the subscriber context. */
final class ReactiveCallers {

    private static final boolean WEB = isPresent("org.springframework.web.server.ServerWebExchange");
    private static final boolean SECURITY = isPresent("org.springframework.security.core.Authentication");

    private ReactiveCallers() {}

    /** Returns what gives a {@code Mono<Caller>}, or throws a {@link SetupException}. */
    static Supplier<?> of(AdvisedMethod method) {
        ReactiveCallerResolver own =
                method.beans().getBeanProvider(ReactiveCallerResolver.class).getIfAvailable();
        if (own != null) {
            return own::resolve;
        }
        if (!(method.beans().getBean(CallerResolver.class) instanceof DefaultCallerResolver)) {
            throw method.refuse(
                    Idempotent.class,
                    "is reactive, so the application's CallerResolver, which knows only its own thread, cannot tell"
                            + " its tenant and user.",
                    "Declare a ReactiveCallerResolver bean as well.");
        }
        CallerResolver threadResolver = new DefaultCallerResolver();
        return () -> {
            Caller ofThread = threadResolver.resolve();
            return Mono.deferContextual(context -> resolve(context, ofThread));
        };
    }

    private static Mono<Caller> resolve(ContextView context, Caller ofThread) {
        Caller ofServlet = context.<Caller>getOrEmpty(ThreadContext.CALLER).orElse(Caller.UNKNOWN);
        if (ofServlet.user() != null) {
            return Mono.just(ofServlet);
        }
        return Flux.concat(WEB ? Web.principal(context) : Mono.empty(), SECURITY ? Security.principal() : Mono.empty())
                .filter(principal -> StringUtils.hasText(principal.getName()))
                .filter(principal -> !SECURITY || !Security.isAnonymous(principal))
                .next()
                .map(Principal::getName)
                .switchIfEmpty(WEB ? Web.sessionUser(context) : Mono.empty())
                .map(user -> new Caller(null, user))
                .defaultIfEmpty(context.hasKey(ThreadContext.CALLER) ? Caller.UNKNOWN : ofThread);
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, ReactiveCallers.class.getClassLoader());
    }

    /** Loaded only where Spring Web is present. */
    private static final class Web {

        static Mono<Principal> principal(ContextView context) {
            return exchange(context).flatMap(ServerWebExchange::getPrincipal);
        }

        static Mono<String> sessionUser(ContextView context) {
            return exchange(context)
                    .flatMap(exchange -> exchange.getSession()
                            .filter(WebSession::isStarted)
                            .map(WebSession::getId)
                            .filter(id -> mentions(exchange.getRequest(), id)))
                    .map(id -> IdentityResolver.SESSION_USER + id);
        }

        /**
         * Tells whether the client has sent this session's id. It may never send back one that a filter has just made.
         */
        private static boolean mentions(ServerHttpRequest request, String id) {
            List<String> values = new ArrayList<>();
            request.getHeaders().forEach((name, each) -> values.addAll(each));
            request.getCookies().values().forEach(each -> each.forEach(cookie -> values.add(cookie.getValue())));
            return values.contains(id);
        }

        private static Mono<ServerWebExchange> exchange(ContextView context) {
            return Mono.justOrEmpty(ServerWebExchangeContextFilter.getExchange(context));
        }
    }

    /** Loaded only where Spring Security is present. */
    private static final class Security {

        static Mono<Principal> principal() {
            return ReactiveSecurityContextHolder.getContext().mapNotNull(SecurityContext::getAuthentication);
        }

        /** WebFlux, unlike a servlet request, gives every guest the same principal. */
        static boolean isAnonymous(Principal principal) {
            return principal instanceof Authentication authentication
                    && !new AuthenticationTrustResolverImpl().isAuthenticated(authentication);
        }
    }
}
