package io.lockonce.support.web;

import io.lockonce.support.web.Refusals.Refused;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.annotation.ResponseStatusExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.support.DefaultHandlerExceptionResolver;

/** Offers a refusal to the application's resolvers in Spring MVC, and answers it if none of them does. */
final class MvcRefusalResolver implements HandlerExceptionResolver, Ordered, SmartInitializingSingleton {

    /** A request attribute, present while a refusal is being answered. */
    private static final String REFUSED = MvcRefusalResolver.class.getName();

    private static final Method PROBLEM = Objects.requireNonNull(
            ReflectionUtils.findMethod(MvcRefusalResolver.class, "problem", HttpServletRequest.class));

    /** These judge by causes. A store's "connection reset" would pass for a client that has gone, and get a 200. */
    private static final Set<Class<?>> SPRINGS_FALLBACKS =
            Set.of(ResponseStatusExceptionResolver.class, DefaultHandlerExceptionResolver.class);

    private final ApplicationContext context;
    private final Refusals refusals;

    MvcRefusalResolver(ApplicationContext context) {
        this.context = context;
        refusals = new Refusals(context);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** Joins Spring's composite as well, to which applications' filters hand their exceptions directly. */
    @Override
    public void afterSingletonsInstantiated() {
        context.getBeansOfType(HandlerExceptionResolver.class, false, false).forEach((name, resolver) -> {
            if (resolver instanceof HandlerExceptionResolverComposite composite) {
                List<HandlerExceptionResolver> members = new ArrayList<>(composite.getExceptionResolvers());
                members.add(0, this);
                composite.setExceptionResolvers(members);
            }
        });
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception thrown) {
        if (request.getAttribute(REFUSED) != null) {
            return null;
        }
        Refused refused = refusals.prepare(
                thrown, handler, request.getHeader(HttpHeaders.ACCEPT), LocaleContextHolder::getLocale);
        if (refused == null) {
            return null;
        }
        request.setAttribute(REFUSED, refused);
        try {
            List<HandlerExceptionResolver> resolvers = resolvers();
            ModelAndView answer = askApplication(resolvers, refused, request, response, handler);
            return answer != null || response.isCommitted()
                    ? answer
                    : writeProblem(resolvers, refused, request, response);
        } finally {
            request.removeAttribute(REFUSED);
        }
    }

    private List<HandlerExceptionResolver> resolvers() {
        return BeanFactoryUtils.beansOfTypeIncludingAncestors(context, HandlerExceptionResolver.class, true, false)
                .values()
                .stream()
                .sorted(AnnotationAwareOrderComparator.INSTANCE)
                .flatMap(resolver -> resolver instanceof HandlerExceptionResolverComposite composite
                        ? composite.getExceptionResolvers().stream()
                        : Stream.of(resolver))
                .filter(resolver -> !SPRINGS_FALLBACKS.contains(resolver.getClass()))
                .toList();
    }

    private static @Nullable ModelAndView askApplication(
            List<HandlerExceptionResolver> resolvers,
            Refused refused,
            HttpServletRequest request,
            HttpServletResponse response,
            @Nullable Object handler) {
        RefusalResponse corrected = new RefusalResponse(response, refused.refusal());
        Exception exception = refused.forHandlers() instanceof Exception given ? given : refused.exception();
        for (HandlerExceptionResolver resolver : resolvers) {
            // With no handler of the application's, Spring 7.1 can answer with a problem detail that says only "500".
            if (!refused.hasHandler() && resolver.getClass() == ExceptionHandlerExceptionResolver.class) {
                continue;
            }
            ModelAndView answer =
                    resolver.resolveException(request, refused.named() ? response : corrected, handler, exception);
            if (answer != null
                    && answer.isEmpty()
                    && refused.wasDropped(response.getStatus(), response.getContentType())
                    && !response.isCommitted()) {
                response.resetBuffer();
            } else if (answer != null) {
                return refused.named() ? answer : corrected.finish(answer);
            }
        }
        return null;
    }

    /** Lets Spring write the problem, with the application's converters, by posing as a controller that has failed. */
    private ModelAndView writeProblem(
            List<HandlerExceptionResolver> resolvers,
            Refused refused,
            HttpServletRequest request,
            HttpServletResponse response) {
        for (HandlerExceptionResolver resolver : resolvers) {
            ModelAndView answer = resolver instanceof ExceptionHandlerExceptionResolver
                    ? resolver.resolveException(
                            request, response, new HandlerMethod(this, PROBLEM), refused.exception())
                    : null;
            if (answer != null) {
                return answer;
            }
        }
        new RefusalResponse(response, refused.refusal()).setStatus(HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
        return new ModelAndView();
    }

    @ExceptionHandler(RuntimeException.class)
    ResponseEntity<ProblemDetail> problem(HttpServletRequest request) {
        Refused refused = (Refused) Objects.requireNonNull(request.getAttribute(REFUSED));
        return refused.refusal().problem(refused.exception());
    }
}
