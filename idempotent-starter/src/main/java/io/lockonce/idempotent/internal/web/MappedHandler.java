package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.idempotent.internal.http.HeaderNames;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.lang.reflect.Proxy;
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
import org.springframework.aop.support.AopUtils;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.ProblemDetail;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.validation.Errors;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.CookieValue;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.SessionAttribute;
import org.springframework.web.bind.support.SessionStatus;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.service.annotation.HttpExchange;
import org.springframework.web.util.UriBuilder;

/** What synchronous and asynchronous HTTP handlers have in common. */
public abstract class MappedHandler implements EntryPoint {

    /**
     * Parameters with these annotations are not payload values. Apart from Spring Security's, they are compared as
     * {@link #detailOf details}.
     */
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

    /** They judge or change a response after it has been recorded. */
    private static final List<String> LATE_SECURITY = List.of(
            "org.springframework.security.access.prepost.PostAuthorize",
            "org.springframework.security.access.prepost.PostFilter");

    private static final List<Class<?>> BODY_RESULTS =
            List.of(HttpEntity.class, ProblemDetail.class, ErrorResponse.class, HttpHeaders.class);

    public final AdvisedMethod method;
    public final @Nullable ResponseStatus status;
    public final boolean writesBody;

    /** {@code result} is the class that the handler returns, or that its future or {@code Mono} completes with. */
    protected MappedHandler(AdvisedMethod method, Class<?> result) {
        this.method = method;
        status = onMethodOrClass(ResponseStatus.class);
        writesBody = onMethodOrClass(ResponseBody.class) != null
                || BODY_RESULTS.stream().anyMatch(type -> type.isAssignableFrom(result))
                || (status != null && ClassUtils.isVoidType(result));
    }

    /** Tells whether the method is a request mapping of a controller. */
    public static boolean isHandler(AdvisedMethod method) {
        return Stream.of(RequestMapping.class, HttpExchange.class)
                        .anyMatch(type -> AnnotatedElementUtils.hasAnnotation(method.method(), type))
                && AnnotatedElementUtils.hasAnnotation(method.beanClass(), Controller.class);
    }

    /** Returns the name of the header or attribute that an annotation binds a parameter to. */
    static String boundName(MethodParameter parameter, MergedAnnotation<?> annotation) {
        String name = annotation.getString("name");
        return name.isEmpty() ? parameter.getParameter().getName() : name;
    }

    /** Refuses a handler whose response Spring Security would judge only after it has been recorded. */
    public void requireNoLateSecurity(Class<? extends Annotation> annotation) {
        if (LATE_SECURITY.stream().anyMatch(method::isAnnotated)) {
            throw method.refuse(
                    annotation,
                    "has @PostAuthorize or @PostFilter, which would run only after the response has been recorded.",
                    "Use @PreAuthorize, or move it to a service that the handler calls.");
        }
    }

    /** Tells whether this is the handler that Spring has chosen for a request. */
    public boolean is(HandlerMethod chosen) {
        Class<?> type = chosen.getBeanType();
        Class<?> own = method.beanClass();
        if (Proxy.isProxyClass(type) && !type.equals(own)) {
            // Spring has chosen the interface's method.
            return AopUtils.getMostSpecificMethod(chosen.getMethod(), own).equals(method.method());
        }
        // Two controllers can inherit one method.
        return (type.isAssignableFrom(own) || own.isAssignableFrom(type))
                && BridgeMethodResolver.findBridgedMethod(chosen.getMethod()).equals(method.method());
    }

    /** Tells whether a call with these arguments has failed, whatever it has returned. */
    public boolean hasFailed(List<@Nullable Object> arguments) {
        return (status != null && HttpResults.isFailure(status.code().value()))
                || arguments.stream().anyMatch(argument -> argument instanceof Errors errors && errors.hasErrors());
    }

    private <A extends Annotation> @Nullable A onMethodOrClass(Class<A> type) {
        A onMethod = AnnotatedElementUtils.findMergedAnnotation(method.method(), type);
        return onMethod != null ? onMethod : AnnotatedElementUtils.findMergedAnnotation(method.beanClass(), type);
    }

    @Override
    public final boolean takesRequests() {
        return true;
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
            String name = method.resolve(boundName(parameter, annotations.get(RequestHeader.class)));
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

    /** Returns the headers as a map, which {@code HttpHeaders} no longer is on Boot 4. */
    public static Map<String, List<String>> asMap(HttpHeaders headers) {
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
