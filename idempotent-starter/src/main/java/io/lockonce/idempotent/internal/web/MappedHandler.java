package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.idempotent.internal.http.HeaderNames;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.web.bind.annotation.CookieValue;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.SessionAttribute;
import org.springframework.web.bind.support.SessionStatus;
import org.springframework.web.util.UriBuilder;

/** What synchronous and asynchronous HTTP handlers have in common. */
abstract class MappedHandler implements EntryPoint {

    /** What is not among the values of a payload. All but Spring Security's are among its details. */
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
    public final @Nullable UnaryOperator<@Nullable Object> detailOf(MethodParameter parameter) {
        MergedAnnotations annotations = MergedAnnotations.from(parameter.getParameterAnnotations());
        Class<?> type = parameter.getParameterType();
        if (annotations.isPresent(RequestHeader.class)) {
            if (type == HttpHeaders.class || Map.class.isAssignableFrom(type)) {
                return MappedHandler::comparedHeaders;
            }
            String name = mapping.method.resolve(Mapping.boundName(parameter, annotations.get(RequestHeader.class)));
            return HeaderNames.isCompared(name) ? UnaryOperator.identity() : null;
        }
        if (HttpEntity.class.isAssignableFrom(type)) {
            return argument -> argument instanceof HttpEntity<?> entity ? comparedHeaders(entity.getHeaders()) : null;
        }
        return Stream.of(CookieValue.class, RequestAttribute.class, SessionAttribute.class)
                        .anyMatch(annotations::isPresent)
                ? UnaryOperator.identity()
                : null;
    }

    /** On Boot 4, {@code HttpHeaders} is no map. */
    static Map<String, List<String>> asMap(HttpHeaders headers) {
        Map<String, List<String>> map = new HashMap<>();
        headers.forEach(map::put);
        return map;
    }

    @SuppressWarnings("unchecked") // Spring binds headers by name.
    private static @Nullable Object comparedHeaders(@Nullable Object headers) {
        return headers == null
                ? null
                : HeaderNames.compared((Map<String, ?>) (headers instanceof HttpHeaders all ? asMap(all) : headers));
    }

    @Override
    public final boolean isPayload(MethodParameter parameter) {
        MergedAnnotations annotations = MergedAnnotations.from(parameter.getParameterAnnotations());
        boolean supplied = !parameter.hasParameterAnnotations()
                && SUPPLIED.stream().anyMatch(type -> type.isAssignableFrom(parameter.getParameterType()));
        return !supplied && CIRCUMSTANCES.stream().noneMatch(annotations::isPresent);
    }
}
