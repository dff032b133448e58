package io.lockonce.lock.spring.internal.listener;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.messaging.ListenerRules;
import io.lockonce.support.messaging.Listeners;
import java.util.List;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;

/** Applies the rules for messages to listeners with {@link DistributedLock}. */
@Configuration(proxyBeanMethods = false)
@Import(Listeners.class)
final class LockListenerConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockedListenerAdvisor(ConfigurableListableBeanFactory beans) {
        return Listeners.advisor(List.of(DistributedLock.class), beans);
    }

    @Bean
    ListenerRules lockonceLockedListenerRules() {
        return new LockListenerRules();
    }
}
