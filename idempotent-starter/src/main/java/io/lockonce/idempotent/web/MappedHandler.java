package io.lockonce.idempotent.web;

import io.lockonce.idempotent.advice.EntryPoint;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.http.HttpMethod;
import org.springframework.web.bind.annotation.CookieValue;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.SessionAttribute;
import org.springframework.web.bind.support.SessionStatus;
import org.springframework.web.util.UriBuilder;

/** What synchronous and asynchronous HTTP handlers have in common. */
abstract class MappedHandler implements EntryPoint {

    /** What differs between a request and its retry, or says who asks rather than what. */
    private static final Set<String> CIRCUMSTANCES = Set.of(
            RequestHeader.class.getName(),
            CookieValue.class.getName(),
            RequestAttribute.class.getName(),
            SessionAttribute.class.getName(),
            "org.springframework.security.core.annotation.AuthenticationPrincipal",
            "org.springframework.security.core.annotation.CurrentSecurityContext");

    /** What Spring supplies to a parameter of these types that has no annotation. */
    private static final List<Class<?>> SUPPLIED = List.of(
            Map.class,
            Locale.class,
            TimeZone.class,
            ZoneId.class,
            HttpMethod.class,
            UriBuilder.class,
            SessionStatus.class);

    final Mapping mapping;

    MappedHandler(Mapping mapping) {
        this.mapping = mapping;
    }

    @Override
    public final boolean bringsKey() {
        return true;
    }

    @Override
    public final boolean isPayload(MethodParameter parameter) {
        MergedAnnotations annotations = MergedAnnotations.from(parameter.getParameterAnnotations());
        boolean supplied = !parameter.hasParameterAnnotations()
                && SUPPLIED.stream().anyMatch(type -> type.isAssignableFrom(parameter.getParameterType()));
        return !supplied && CIRCUMSTANCES.stream().noneMatch(annotations::isPresent);
    }
}
