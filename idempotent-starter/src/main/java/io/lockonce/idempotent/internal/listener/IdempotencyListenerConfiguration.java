package io.lockonce.idempotent.internal.listener;

import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.idempotent.internal.advice.Step;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.messaging.ListenerRules;
import io.lockonce.support.messaging.Listeners;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;

/** Applies the rules for messages to listeners with an idempotency annotation. */
@AutoConfiguration
@Import(Listeners.class)
final class IdempotencyListenerConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceIdempotentListenerAdvisor(ConfigurableListableBeanFactory beans) {
        return Listeners.advisor(Step.ANNOTATIONS, beans);
    }

    @Bean
    ListenerRules lockonceIdempotentListenerRules() {
        return new IdempotentListenerRules();
    }

    @Bean
    EntryPoint.Finder lockonceListenerEntryPoints(Listeners listeners) {
        return (method, annotation) -> listeners.find(method, annotation).map(ListenerEntryPoint::new);
    }
}
