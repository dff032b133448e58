package io.lockonce.idempotent.internal.web.flux;

import io.lockonce.idempotent.internal.advice.CoveredPaths;
import io.lockonce.idempotent.internal.web.CoverageCheck;
import io.lockonce.idempotent.internal.web.IdempotencyRefusals;
import io.lockonce.idempotent.internal.web.Mapping;
import io.lockonce.support.text.UserMessages;
import io.lockonce.support.web.RefusalConfiguration;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.server.WebFilter;

/** Sets up what a WebFlux application needs. */
@AutoConfiguration
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(DispatcherHandler.class)
@Import(RefusalConfiguration.class)
public final class IdempotencyWebFluxConfiguration {

    IdempotencyWebFluxConfiguration() {}

    /** It has no order, so it runs last, and sees the principal and the headers that other filters have set. */
    @Bean
    @Fallback
    WebFilter lockonceExchangeFilter() {
        return new ServerWebExchangeContextFilter();
    }

    @Bean
    WebFluxHandlers lockonceFluxHandlers() {
        return new WebFluxHandlers();
    }

    @Bean
    Mapping.Source lockonceMappings(ListableBeanFactory beans) {
        return new WebFluxMappings(beans);
    }

    @Bean(CoveredPaths.CHECK)
    CoverageCheck lockonceCoverageCheck(ConfigurableListableBeanFactory beans) {
        return new CoverageCheck(beans);
    }

    @Bean
    IdempotencyRefusals lockonceIdempotencyRefusals(BeanFactory beans) {
        return new IdempotencyRefusals(UserMessages.of(beans));
    }
}
