package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.internal.caller.Credentials;
import io.lockonce.idempotent.internal.http.HeaderNames;
import java.lang.annotation.Annotation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.SessionAttribute;
import org.springframework.web.method.HandlerMethod;

/** Picks the credentials from a request, on either web stack. */
public final class RequestCredentials {

    /** Cookies of analytics and load balancers, which change often and identify no user. */
    private static final Pattern PASSING_COOKIES =
            Pattern.compile("_ga(_.*)?|_gid|_gat.*|_gcl_.*|_fb[pc]|Hm_l.*|AWSALB.*|__cf_bm|(?i:.*[cx]srf.*)");

    private RequestCredentials() {}

    /**
     * Returns the request's credentials. The two functions look up the attributes that a handler's parameters bind.
     *
     * @param cookies as in {@link Credentials}
     * @param handler the one that Spring has chosen
     */
    public static Credentials of(
            Map<String, List<String>> headers,
            RequestTarget target,
            Map<String, List<String>> cookies,
            @Nullable Object handler,
            Function<String, @Nullable Object> requestAttributes,
            Function<String, @Nullable Object> sessionAttributes) {
        Map<String, Object> tokens = new HashMap<>(HeaderNames.identifying(headers));
        HeaderNames.identifying(target.parameters()).forEach((name, values) -> tokens.put("?" + name, values));
        if (handler instanceof HandlerMethod method) {
            for (MethodParameter parameter : method.getMethodParameters()) {
                MergedAnnotations annotations = MergedAnnotations.from(parameter.getParameterAnnotations());
                for (Class<? extends Annotation> type : List.of(RequestAttribute.class, SessionAttribute.class)) {
                    if (annotations.isPresent(type)) {
                        String name = MappedHandler.boundName(parameter, annotations.get(type));
                        Object value =
                                (type == SessionAttribute.class ? sessionAttributes : requestAttributes).apply(name);
                        tokens.put("@" + parameter.getParameterIndex(), Optional.ofNullable(value));
                    }
                }
            }
        }
        Map<String, List<String>> lasting = new HashMap<>(cookies);
        lasting.keySet().removeIf(PASSING_COOKIES.asMatchPredicate());
        return new Credentials(tokens, lasting);
    }
}
