package io.lockonce.lock.spring;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.lock.engine.HeldLocks;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.support.AdviceChain;
import io.lockonce.support.AdviceCheck;
import io.lockonce.support.AdviceOrder;
import io.lockonce.support.AnnotationAdvisor;
import io.lockonce.support.RedisSettings;
import io.lockonce.support.Resubscription;
import io.lockonce.support.SetupException;
import io.lockonce.support.orm.SecondLevelCaches;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;

/**
 * Sets up {@link DistributedLock} and a {@link LockTemplate}. An application's own {@code LockTemplate} bean replaces
 * the engine, and its own {@link LockBackend} beans are used in preference to the built-in ones.
 */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration",
            "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration"
        })
@EnableConfigurationProperties({LockProperties.class, RedisSettings.class})
public final class LockAutoConfiguration {

    static final String ENGINE = "lockonceLockTemplate";
    private static final String ADVISOR = "lockonceLockAdvisor";

    LockAutoConfiguration() {}

    @Bean(ENGINE)
    @ConditionalOnMissingBean(LockTemplate.class)
    LockEngine lockonceLockTemplate(
            ConfigurableApplicationContext context, LockProperties properties, RedisSettings redis) {
        try {
            EngineSettings settings = properties.engineSettings();
            return new Backends(context, properties, redis)
                    .engine()
                    .settings(settings)
                    .origin(
                            context.getEnvironment().getProperty("spring.application.name", "application"),
                            properties.host())
                    .build();
        } catch (IllegalArgumentException e) {
            throw new SetupException("The lockonce.lock settings cannot work.", String.valueOf(e.getMessage()));
        }
    }

    @Bean
    EngineLifecycle lockonceLockLifecycle(
            Map<String, LockTemplate> templates, ConfigurableApplicationContext context, LockProperties properties) {
        return new EngineLifecycle(
                templates, context, properties.engineSettings().shutdownGrace());
    }

    @Bean(ADVISOR)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockAdvisor(ConfigurableListableBeanFactory beans) {
        SegmentCounts segments = new SegmentCounts();
        return new AnnotationAdvisor(List.of(DistributedLock.class), AdviceOrder.LOCK, beans, method -> {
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
                List.of(DistributedLock.class), Ordered.LOWEST_PRECEDENCE, beans, LockedMethod::innermostFor);
    }

    @Bean
    static AdviceCheck lockonceLockAdviceCheck(ConfigurableListableBeanFactory beans) {
        return new AdviceCheck(beans.getBean(ADVISOR, AnnotationAdvisor.class), beans);
    }

    @Bean
    static TransactionTracker.Installer lockonceLockTransactionTracker() {
        return new TransactionTracker.Installer(new CommitListener());
    }

    @Bean
    @ConditionalOnBooleanProperty("lockonce.lock.cache.enabled")
    static CacheGuard lockonceCacheGuard(ConfigurableListableBeanFactory beans) {
        return new CacheGuard(beans);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.jdbc.core.RowMapper")
    static final class Fencing {

        /** Lazy, so that an application with no data source, or with several, starts unless it asks for this. */
        @Bean
        @Lazy
        @ConditionalOnMissingBean
        Fence lockonceFence(DataSource dataSource, LockProperties properties) {
            return Fence.using(dataSource, properties.jdbc().initializeSchema());
        }
    }
}
