package io.lockonce.idempotent.internal.caller;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.ReactiveCallerResolver;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/** A resolver of Lockonce's own, as opposed to the application's, which reactive methods could not stand in for. */
public class DefaultCallerResolver implements CallerResolver {

    /** What an application must do that has only a reactive resolver. */
    public static final String REMEDY = "Declare a CallerResolver bean as well.";

    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.Authentication", DefaultCallerResolver.class.getClassLoader());

    @Override
    public Caller resolve() {
        return SECURITY ? Security.user() : Caller.UNKNOWN;
    }

    /** Tells whether the application names its callers for reactive methods alone, so others would mix them up. */
    public static boolean standsAlone(ListableBeanFactory beans) {
        return beans.getBean(CallerResolver.class) instanceof DefaultCallerResolver
                && beans.getBeanProvider(ReactiveCallerResolver.class).getIfAvailable() != null;
    }

    /** Returns the resolver for calls that are not reactive, which refuses them if it would mix up their callers. */
    static CallerResolver forBlockingCalls(ListableBeanFactory beans) {
        return !standsAlone(beans)
                ? beans.getBean(CallerResolver.class)
                : () -> {
                    throw new IllegalStateException(
                            "The ReactiveCallerResolver cannot name the caller of a call that is not reactive. "
                                    + REMEDY);
                };
    }

    /** Loaded only where Spring Security is present. */
    private static final class Security {

        static Caller user() {
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            return user != null && new AuthenticationTrustResolverImpl().isAuthenticated(user)
                    ? new Caller(null, user.getName())
                    : Caller.UNKNOWN;
        }
    }
}
