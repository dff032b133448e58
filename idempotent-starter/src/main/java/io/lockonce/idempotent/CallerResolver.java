package io.lockonce.idempotent;

/**
 * A bean that says who is calling. Without one, there are no tenants, and the user is the current request's principal,
 * or else its HTTP session, or outside a request Spring Security's.
 * Reactive methods ask a {@link ReactiveCallerResolver} instead.
 */
@FunctionalInterface
public interface CallerResolver {

    /** Returns the current thread's caller. It is also asked outside HTTP requests, as in listeners and jobs. */
    Caller resolve();
}
