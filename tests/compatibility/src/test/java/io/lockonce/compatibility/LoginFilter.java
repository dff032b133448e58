package io.lockonce.compatibility;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.security.Principal;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.mock.web.MockHttpSession;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.util.WebUtils;

/** Stands in for a login and for a shared session store, with names that are the same in every JVM. */
@Order(Ordered.HIGHEST_PRECEDENCE + 1)
class LoginFilter extends OncePerRequestFilter {

    private final Map<String, HttpSession> sessions = new ConcurrentHashMap<>();

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        String user = request.getHeader("Authorization");
        Cookie session = WebUtils.getCookie(request, "SESSION");
        chain.doFilter(
                new HttpServletRequestWrapper(request) {
                    @Override
                    public Principal getUserPrincipal() {
                        return user == null ? null : () -> user;
                    }

                    @Override
                    public HttpSession getSession() {
                        return getSession(true);
                    }

                    @Override
                    public HttpSession getSession(boolean create) {
                        return session == null ? super.getSession(create) : joined(session.getValue());
                    }
                },
                response);
    }

    private HttpSession joined(String id) {
        return sessions.computeIfAbsent(id, unused -> {
            MockHttpSession session = new MockHttpSession(null, id);
            session.setNew(false);
            return session;
        });
    }
}
