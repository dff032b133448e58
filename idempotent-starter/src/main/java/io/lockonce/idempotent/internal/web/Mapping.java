package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ProblemDetail;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.validation.Errors;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.service.annotation.HttpExchange;

/** What a handler method declares, which Spring MVC and WebFlux read alike. */
final class Mapping {

    /** They judge or change a response after it has been recorded. */
    private static final List<String> LATE_SECURITY = List.of(
            "org.springframework.security.access.prepost.PostAuthorize",
            "org.springframework.security.access.prepost.PostFilter");

    private static final List<Class<?>> BODY_RESULTS =
            List.of(HttpEntity.class, ProblemDetail.class, ErrorResponse.class, HttpHeaders.class);

    final AdvisedMethod method;
    final @Nullable ResponseStatus status;
    final boolean writesBody;

    /** The result is the class that the handler returns, or completes with. */
    Mapping(AdvisedMethod method, Class<?> result) {
        this.method = method;
        status = onMethodOrClass(ResponseStatus.class);
        writesBody = onMethodOrClass(ResponseBody.class) != null
                || BODY_RESULTS.stream().anyMatch(type -> type.isAssignableFrom(result))
                || (status != null && ClassUtils.isVoidType(result));
    }

    static boolean isHandler(AdvisedMethod method) {
        return Stream.of(RequestMapping.class, HttpExchange.class)
                        .anyMatch(type -> AnnotatedElementUtils.hasAnnotation(method.method(), type))
                && AnnotatedElementUtils.hasAnnotation(method.beanClass(), Controller.class);
    }

    /** Returns the name of the header or attribute that an annotation binds a parameter to. */
    static String boundName(MethodParameter parameter, MergedAnnotation<?> annotation) {
        String name = annotation.getString("name");
        return name.isEmpty() ? parameter.getParameter().getName() : name;
    }

    void requireNoLateSecurity(Class<? extends Annotation> annotation) {
        if (Stream.of(method.method(), method.beanClass())
                .map(element -> MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY))
                .anyMatch(annotations -> LATE_SECURITY.stream().anyMatch(annotations::isPresent))) {
            throw method.refuse(
                    annotation,
                    "has @PostAuthorize or @PostFilter, which would run only after the response has been recorded.",
                    "Use @PreAuthorize, or move it to a service that the handler calls.");
        }
    }

    /** Tells whether this is the handler that Spring has chosen for a request. */
    boolean is(HandlerMethod chosen) {
        return BridgeMethodResolver.findBridgedMethod(chosen.getMethod()).equals(method.method());
    }

    /** Tells whether a call with these arguments has failed, whatever it has returned. */
    boolean hasFailed(List<@Nullable Object> arguments) {
        return (status != null && HttpResults.isFailure(status.code().value()))
                || arguments.stream().anyMatch(argument -> argument instanceof Errors errors && errors.hasErrors());
    }

    private <A extends Annotation> @Nullable A onMethodOrClass(Class<A> type) {
        A onMethod = AnnotatedElementUtils.findMergedAnnotation(method.method(), type);
        return onMethod != null ? onMethod : AnnotatedElementUtils.findMergedAnnotation(method.beanClass(), type);
    }
}
