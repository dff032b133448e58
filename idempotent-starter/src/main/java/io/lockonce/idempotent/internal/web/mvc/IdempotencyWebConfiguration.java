package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.internal.advice.CoveredPaths;
import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.idempotent.internal.advice.IdempotencyAdviceConfiguration;
import io.lockonce.idempotent.internal.engine.IssuedTokens;
import io.lockonce.idempotent.internal.web.CoverageCheck;
import io.lockonce.idempotent.internal.web.IdempotencyRefusals;
import io.lockonce.idempotent.internal.web.Mapping;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.text.UserMessages;
import io.lockonce.support.web.RefusalConfiguration;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.ServerResponse;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/** Sets up what a servlet application needs. */
@AutoConfiguration(beforeName = "io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration")
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnClass(RequestMappingHandlerAdapter.class)
@Import(RefusalConfiguration.class)
public final class IdempotencyWebConfiguration {

    IdempotencyWebConfiguration() {}

    @Bean
    @ConditionalOnMissingBean
    CallerResolver lockonceCallerResolver() {
        return new RequestCallerResolver();
    }

    @Bean
    @Fallback
    static ResponseRenderer lockonceResponseRenderer() {
        return new ResponseRenderer();
    }

    @Bean
    @ConditionalOnClass(name = "reactor.core.publisher.Mono")
    static BeanPostProcessor lockonceReactiveReturns(BeanFactory beans) {
        return new ReactiveReturnPostProcessor(beans.getBean(IdempotencyAdviceConfiguration.USAGE, StarterUsage.class));
    }

    @Bean
    @Fallback
    ServletRequests lockonceServletRequests() {
        return new ServletRequests();
    }

    @Bean
    @Fallback
    MappedInterceptor lockonceReplayMarker(ServletRequests requests) {
        return new MappedInterceptor(null, requests);
    }

    @Bean
    EntryPoint.Finder lockonceHandlers(ResponseRenderer renderer) {
        return (method, annotation) -> MvcHandler.recognise(method, annotation, renderer);
    }

    @Bean
    Mapping.Source lockonceMappings(ListableBeanFactory beans) {
        return new MvcMappings(beans);
    }

    @Bean(CoveredPaths.CHECK)
    CoverageCheck lockonceCoverageCheck(ConfigurableListableBeanFactory beans) {
        return new CoverageCheck(beans);
    }

    @Bean
    IdempotencyRefusals lockonceIdempotencyRefusals(BeanFactory beans) {
        return new IdempotencyRefusals(UserMessages.of(beans));
    }

    @Bean
    @ConditionalOnProperty("lockonce.idempotent.token.endpoint")
    RouterFunction<ServerResponse> lockonceTokenEndpoint(
            Environment settings, IdempotencyTemplate idempotency, IssuedTokens tokens, CallerResolver callers) {
        return TokenEndpoint.at(
                settings.getRequiredProperty("lockonce.idempotent.token.endpoint"), idempotency, tokens, callers);
    }
}
