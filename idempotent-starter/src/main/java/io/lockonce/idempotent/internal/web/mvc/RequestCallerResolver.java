package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.internal.caller.DefaultCallerResolver;
import io.lockonce.idempotent.internal.caller.IdentityResolver;
import jakarta.servlet.http.HttpSession;
import java.security.Principal;
import org.springframework.util.StringUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The user is the request's principal, or else its session. Outside a request, Spring Security is asked. */
final class RequestCallerResolver extends DefaultCallerResolver {

    @Override
    public Caller resolve() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)) {
            return super.resolve();
        }
        Principal principal = current.getRequest().getUserPrincipal();
        if (principal != null && StringUtils.hasText(principal.getName())) {
            return new Caller(null, principal.getName());
        }
        // The client may never send back a session that is new, such as one that a filter has just made.
        HttpSession session = current.getRequest().getSession(false);
        return session == null
                        || (session.isNew()
                                && !"GET".equals(current.getRequest().getMethod()))
                ? Caller.UNKNOWN
                : new Caller(null, IdentityResolver.SESSION_USER + session.getId());
    }
}
