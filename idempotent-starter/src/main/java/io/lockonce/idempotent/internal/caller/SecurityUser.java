package io.lockonce.idempotent.internal.caller;

import io.lockonce.idempotent.Caller;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/** Asks Spring Security, where it is present, who the thread works for. */
public final class SecurityUser {

    private static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.security.core.Authentication", SecurityUser.class.getClassLoader());

    private SecurityUser() {}

    /** Returns the authenticated user, or {@link Caller#UNKNOWN}. */
    public static Caller current() {
        return PRESENT ? Context.user() : Caller.UNKNOWN;
    }

    /** Loaded only where Spring Security is present. */
    private static final class Context {

        static Caller user() {
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            return user != null && new AuthenticationTrustResolverImpl().isAuthenticated(user)
                    ? new Caller(null, user.getName())
                    : Caller.UNKNOWN;
        }
    }
}
