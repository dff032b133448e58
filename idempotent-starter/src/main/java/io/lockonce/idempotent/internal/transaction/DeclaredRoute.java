package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.transaction.TrackedTransaction;
import io.lockonce.support.transaction.TransactionTracker;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The database on which Lockonce has begun a method's own {@code @Transactional}. If an aspect further in chooses
 * another database, Spring ignores that, though it worked without Lockonce. This class makes it an error.
 */
final class DeclaredRoute {

    private final DataSourceRouter router;
    private final DataSourceRouter.Route route;

    /** Inside the method's own transaction advice, Spring would ignore a switch without Lockonce too. */
    private boolean joined;

    DeclaredRoute(DataSourceRouter router) {
        this.router = router;
        route = router.current();
    }

    /** Returns the route of the thread's transaction, if the method's transaction advice has not joined it yet. */
    static @Nullable DeclaredRoute unjoined() {
        TrackedTransaction current = TransactionTracker.current();
        DeclaredRoute route = current == null ? null : current.attachment(DeclaredRoute.class);
        return route == null || route.joined ? null : route;
    }

    @Nullable
    Object join(MethodInvocation call) throws Throwable {
        if (router.hasLeft(route)) {
            throw new IllegalStateException("An aspect has switched the routing DataSource for "
                    + ClassUtils.getQualifiedMethodName(call.getMethod())
                    + " after Lockonce began the transaction. Give the aspect @Order(0), so that it comes first.");
        }
        joined = true;
        try {
            return call.proceed();
        } finally {
            joined = false;
        }
    }
}
