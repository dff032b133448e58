package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.engine.HeldLocks;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.Resubscription;
import io.lockonce.support.check.AdviceCheck;
import io.lockonce.support.orm.SecondLevelCaches;
import io.lockonce.support.transaction.TransactionTracker;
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
public final class LockAdviceConfiguration {

    private static final String ADVISOR = "lockonceLockAdvisor";

    LockAdviceConfiguration() {}

    @Bean(ADVISOR)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockAdvisor(ConfigurableListableBeanFactory beans) {
        SegmentCounts segments = new SegmentCounts();
        return new AnnotationAdvisor(List.of(DistributedLock.class), Position.LOCK, beans, method -> {
            MethodInterceptor interceptor = LockedMethod.interceptorFor(method);
            segments.check(method);
            return interceptor;
        });
    }

    @Bean
    static SmartInstantiationAwareBeanPostProcessor lockonceLockProxyEditor(ConfigurableListableBeanFactory beans) {
        return AdviceChain.editor(RetriedJob.editor(beans.getBean(ADVISOR, AnnotationAdvisor.class), beans));
    }

    @Bean
    static SecondLevelCaches lockonceSecondLevelCaches() {
        return new SecondLevelCaches(HeldLocks::any);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockResubscriptionAdvisor(ConfigurableListableBeanFactory beans) {
        return Resubscription.advisor(DistributedLock.class, beans);
    }

    /** It has the same order as Spring's transaction advice, and runs inside it by being registered later. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockCommitAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                List.of(DistributedLock.class), Position.REACTIVE_COMMIT, beans, LockedMethod::innermostFor);
    }

    @Bean
    static AdviceCheck lockonceLockAdviceCheck(ConfigurableListableBeanFactory beans) {
        return new AdviceCheck(beans.getBean(ADVISOR, AnnotationAdvisor.class), beans);
    }

    @Bean
    static TransactionTracker.Installer lockonceLockTransactionTracker() {
        return new TransactionTracker.Installer(new CommitListener());
    }
}
