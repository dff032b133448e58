package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.internal.store.BackendReplacer;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.internal.boot.LockEngineConfiguration;
import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.check.AdviceCheck;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import io.lockonce.support.messaging.Listeners;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** Sets up the advice for {@link DistributedLock}, and its start-up checks. */
@Configuration(proxyBeanMethods = false)
final class LockAdviceConfiguration {

    private static final String ADVISOR = "lockonceLockAdvisor";
    private static final String USAGE = LockEngineConfiguration.USAGE;
    private static final Set<String> TEMPLATES = Set.of(
            LockTemplate.class.getName(),
            LeaderElection.class.getName(),
            "io.lockonce.lock.jdbc.Fence",
            "io.lockonce.lock.spring.integration.LockonceLockRegistry");

    @Bean(ADVISOR)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLockAdvisor(ConfigurableListableBeanFactory beans) {
        SegmentCounts segments = new SegmentCounts();
        return new AnnotationAdvisor(List.of(DistributedLock.class), Position.LOCK, beans, method -> {
            beans.getBean(USAGE, StarterUsage.class).markInUse();
            return SetupCheck.completing(beans, () -> read(method, segments));
        });
    }

    private static MethodInterceptor read(AdvisedMethod method, SegmentCounts segments) {
        AtomicReference<MethodInterceptor> interceptor = new AtomicReference<>();
        SetupProblems.checkAll(
                () -> {
                    interceptor.set(LockedMethod.interceptorFor(method));
                    segments.check(method);
                },
                () -> connectDefault(method),
                () -> method.beans()
                        .getBeanProvider(Listeners.class)
                        .ifAvailable(all -> all.find(method, DistributedLock.class)));
        return Objects.requireNonNull(interceptor.get());
    }

    /** Done apart from reading the annotation, so that a mistake in that does not hide a missing or unfit store. */
    private static void connectDefault(AdvisedMethod method) {
        if (method.annotation(DistributedLock.class).orElseThrow().backend().isEmpty()
                && method.beans().getBean(LockTemplate.class) instanceof LockEngine engine) {
            engine.connect();
        }
    }

    @Bean(USAGE)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static StarterUsage lockonceLockUsage(ConfigurableListableBeanFactory beans, Environment environment) {
        return new StarterUsage(
                "io.lockonce.lock.spring.",
                beans.getBean(ADVISOR, AnnotationAdvisor.class),
                TEMPLATES,
                () -> StarterUsage.isOn(environment, "lockonce.lock.cache.enabled")
                        || StarterUsage.isOn(environment, "lockonce.lock.endpoint.release-enabled")
                        || beans.getBeanNamesForType(BackendReplacer.class, false, false).length > 0,
                beans);
    }

    @Bean
    static SmartInstantiationAwareBeanPostProcessor lockonceLockProxyEditor(ConfigurableListableBeanFactory beans) {
        Consumer<AdviceChain> editor = RetriedJob.editor(beans.getBean(ADVISOR, AnnotationAdvisor.class), beans);
        return AdviceChain.editor(chain -> SetupCheck.attempt(beans, () -> editor.accept(chain)));
    }

    @Bean
    static AdviceCheck lockonceLockAdviceCheck(ConfigurableListableBeanFactory beans) {
        return new AdviceCheck(
                beans.getBean(ADVISOR, AnnotationAdvisor.class), beans.getBean(USAGE, StarterUsage.class), beans);
    }
}
