package io.lockonce.idempotent;

import reactor.core.publisher.Mono;

/**
 * A bean that says who is calling a method that returns a {@code Mono} or is a suspending function. Without one, there
 * are no tenants, and the user is the request's principal, or else the one in reactive Spring Security's context, or
 * else a session that the client has joined. An application with a {@link CallerResolver} needs this too, and the two
 * must name a caller alike.
 */
@FunctionalInterface
public interface ReactiveCallerResolver {

    /**
     * Returns the caller. This is called on the thread that calls the method, and the result is subscribed to for each
     * subscription to the method's, with that subscriber's context. An error or an empty result fails the call, so give
     * {@link Caller#UNKNOWN} where there is nobody.
     */
    Mono<Caller> resolve();
}
