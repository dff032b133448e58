package io.lockonce.lock.spring.internal.reactor;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.internal.advice.LockedMethod;
import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.Resubscription;
import java.util.List;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Sets up the advice for methods that return a publisher, and for Kotlin suspend functions. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "reactor.core.publisher.Flux")
final class LockReactorConfiguration {

    @Bean
    static LockedMethod.ReactiveSupport lockonceLockReactiveSupport() {
        return ReactiveInterceptor::new;
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockResubscriptionAdvisor(ConfigurableListableBeanFactory beans) {
        return Resubscription.advisor(DistributedLock.class, beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockCommitAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                List.of(DistributedLock.class),
                Position.REACTIVE_COMMIT,
                beans,
                ReactiveInterceptor::insideTransaction);
    }
}
