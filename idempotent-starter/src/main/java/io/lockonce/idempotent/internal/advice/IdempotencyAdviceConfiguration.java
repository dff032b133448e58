package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.caller.AsyncCredentials;
import io.lockonce.idempotent.internal.transaction.TransactionAdviceEditor;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.RetryAdvice;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.check.AdviceCheck;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupRegistrar;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.List;
import java.util.Set;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** Sets up the advice behind the idempotency annotations. */
@Configuration(proxyBeanMethods = false)
@Import(SetupRegistrar.class)
public final class IdempotencyAdviceConfiguration {

    /** The name of the idempotency starter's {@link StarterUsage} bean. */
    public static final String USAGE = "lockonceIdempotencyUsage";

    private static final String ADVISOR = "lockonceIdempotencyAdvisor";
    private static final String PROBE = "lockonceMethodProbeAdvisor";

    IdempotencyAdviceConfiguration() {}

    @Bean(USAGE)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static StarterUsage lockonceIdempotencyUsage(ConfigurableListableBeanFactory beans, Environment environment) {
        return new StarterUsage(
                "io.lockonce.idempotent.internal.",
                beans.getBean(ADVISOR, AnnotationAdvisor.class),
                Set.of(IdempotencyTemplate.class.getName()),
                () -> beans.containsBeanDefinition("lockonceTokenEndpoint")
                        || CoveredPaths.of(beans) != null
                        || StarterUsage.isOn(environment, "lockonce.idempotent.endpoint.resolve-enabled"),
                beans);
    }

    @Bean(ADVISOR)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceIdempotencyAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                Step.ANNOTATIONS, CoveredPaths.annotations(beans), Position.IDEMPOTENCY, beans, method -> {
                    beans.getBean(USAGE, StarterUsage.class).markInUse();
                    return SetupCheck.completing(beans, () -> AnnotationReader.interceptorFor(method));
                });
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceRequestAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                List.of(Idempotent.class),
                CoveredPaths.annotations(beans),
                Position.REQUEST,
                beans,
                method -> RequestGate.probeFor(method, beans.getBean(ADVISOR, AnnotationAdvisor.class)));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceOriginAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                List.of(Idempotent.class),
                CoveredPaths.annotations(beans),
                Position.CALLING_THREAD,
                beans,
                OriginProbe::of);
    }

    @Bean(PROBE)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceMethodProbeAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                Step.ANNOTATIONS, CoveredPaths.annotations(beans), Position.METHOD_RESULT, beans, MethodProbe::new);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static TransactionPlans lockonceTransactionPlans(ConfigurableListableBeanFactory beans) {
        return new TransactionPlans(beans);
    }

    /** Moves advice to places on each proxy that no {@code Ordered} value could give it. */
    @Bean
    static SmartInstantiationAwareBeanPostProcessor lockonceIdempotencyProxyEditor(
            ConfigurableListableBeanFactory beans, TransactionPlans plans) {
        AnnotationAdvisor idempotency = beans.getBean(ADVISOR, AnnotationAdvisor.class);
        AnnotationAdvisor probe = beans.getBean(PROBE, AnnotationAdvisor.class);
        TransactionAdviceEditor transactions = new TransactionAdviceEditor(plans, beans);
        return AdviceChain.editor(chain -> SetupCheck.attempt(beans, () -> {
            List<Advisor> advisors = chain.advisors();
            if (advisors.contains(idempotency)) {
                Advisor innermost = advisors.get(advisors.size() - 1);
                if (!innermost.equals(probe)) {
                    chain.moveAfter(innermost, probe);
                }
                RetryAdvice.moveInside(chain, idempotency);
                transactions.placeInside(chain, idempotency);
            }
        }));
    }

    /** Adds what other beans need in case an idempotent call reaches them. */
    @Bean
    static SmartInstantiationAwareBeanPostProcessor lockonceIdempotencyProxyGuard(
            ConfigurableListableBeanFactory beans, TransactionPlans plans) {
        TransactionAdviceEditor transactions = new TransactionAdviceEditor(plans, beans);
        AsyncCredentials credentials = new AsyncCredentials(beans);
        return DeferredProxyEditor.of(beans.getBean(USAGE, StarterUsage.class), AdviceChain.editor(chain -> {
            if (!chain.isFrozen()) {
                credentials.addTo(chain);
                transactions.guard(chain);
            }
        }));
    }

    @Bean
    static TransactionTracker.Installer lockonceIdempotencyTransactionTracker() {
        return new TransactionTracker.Installer();
    }

    @Bean
    static AdviceCheck lockonceIdempotencyAdviceCheck(ConfigurableListableBeanFactory beans) {
        return new AdviceCheck(
                beans.getBean(ADVISOR, AnnotationAdvisor.class), beans.getBean(USAGE, StarterUsage.class), beans);
    }
}
