package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.check.AdviceCheck;
import io.lockonce.support.messaging.Listeners;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Sets up the advice for {@link DistributedLock}, and its start-up checks. */
@Configuration(proxyBeanMethods = false)
final class LockAdviceConfiguration {

    private static final String ADVISOR = "lockonceLockAdvisor";

    @Bean(ADVISOR)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockAdvisor(ConfigurableListableBeanFactory beans) {
        SegmentCounts segments = new SegmentCounts();
        return new AnnotationAdvisor(List.of(DistributedLock.class), Position.LOCK, beans, method -> {
            MethodInterceptor interceptor = LockedMethod.interceptorFor(method);
            segments.check(method);
            beans.getBeanProvider(Listeners.class).ifAvailable(all -> all.find(method, DistributedLock.class));
            return interceptor;
        });
    }

    @Bean
    static SmartInstantiationAwareBeanPostProcessor lockonceLockProxyEditor(ConfigurableListableBeanFactory beans) {
        return AdviceChain.editor(RetriedJob.editor(beans.getBean(ADVISOR, AnnotationAdvisor.class), beans));
    }

    @Bean
    static AdviceCheck lockonceLockAdviceCheck(ConfigurableListableBeanFactory beans) {
        return new AdviceCheck(beans.getBean(ADVISOR, AnnotationAdvisor.class), beans);
    }
}
