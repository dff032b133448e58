package io.lockonce.support.web;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.servlet.DispatcherServlet;

/**
 * Answers the exceptions of each {@link Refusal.Source} over HTTP. The application's handlers always come first and
 * write the body, and Lockonce's status replaces only their 500. With no such handler, the answer is a problem detail.
 *
 * <p>None of this is a {@code @ControllerAdvice}, since no order puts one of those behind all of the application's.
 */
@Configuration(proxyBeanMethods = false)
public final class RefusalConfiguration {

    RefusalConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(DispatcherServlet.class)
    static final class Mvc {

        @Bean
        @Fallback
        MvcRefusalResolver lockonceRefusalResolver(ApplicationContext context) {
            return new MvcRefusalResolver(context);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(DispatcherHandler.class)
    static final class WebFlux {

        @Bean
        @Fallback
        WebFluxRefusalHandler lockonceRefusalHandler(ApplicationContext context) {
            return new WebFluxRefusalHandler(context);
        }

        @Bean
        @Fallback
        WebFluxRefusalAdapter lockonceRefusalAdapter(ApplicationContext context, WebFluxRefusalHandler refusals) {
            return new WebFluxRefusalAdapter(context, refusals);
        }
    }
}
