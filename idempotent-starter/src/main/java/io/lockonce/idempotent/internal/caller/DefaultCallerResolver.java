package io.lockonce.idempotent.internal.caller;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.ReactiveCallerResolver;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/** The resolver if the application has none: the user is the one that Spring Security has for the thread, if any. */
public class DefaultCallerResolver implements CallerResolver {

    /** What an application must do that has only a reactive resolver. */
    public static final String REMEDY = "Declare a CallerResolver bean as well.";

    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.Authentication", DefaultCallerResolver.class.getClassLoader());

    @Override
    public Caller resolve() {
        return SECURITY ? Security.user() : Caller.UNKNOWN;
    }

    /**
     * Tells whether the application has only a reactive resolver. Blocking calls could then not tell its users apart.
     */
    public static boolean standsAlone(ListableBeanFactory beans) {
        return beans.getBean(CallerResolver.class) instanceof DefaultCallerResolver
                && beans.getBeanProvider(ReactiveCallerResolver.class).getIfAvailable() != null;
    }

    /** Returns the resolver for blocking calls. It throws if the application has only a reactive resolver. */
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
