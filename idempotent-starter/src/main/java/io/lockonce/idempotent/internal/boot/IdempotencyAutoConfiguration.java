package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.FailureDetector;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.internal.advice.IdempotencyInterceptor;
import io.lockonce.idempotent.internal.advice.MethodProbe;
import io.lockonce.idempotent.internal.advice.OriginProbe;
import io.lockonce.idempotent.internal.advice.ProxyEditor;
import io.lockonce.idempotent.internal.advice.StateMachineRegistry;
import io.lockonce.idempotent.internal.advice.TokenOperations;
import io.lockonce.idempotent.internal.caller.AsyncCredentials;
import io.lockonce.idempotent.internal.caller.Callers;
import io.lockonce.idempotent.internal.caller.Credentials;
import io.lockonce.idempotent.internal.caller.DefaultCallerResolver;
import io.lockonce.idempotent.internal.caller.SecurityUser;
import io.lockonce.idempotent.internal.engine.FailureDetectors;
import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.Observations;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.engine.RowChangeExecutor;
import io.lockonce.idempotent.internal.result.ResultConfiguration;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.transaction.TransactionAdviceEditor;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.Resubscription;
import io.lockonce.support.boot.RedisSettings;
import io.lockonce.support.check.AdviceCheck;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * Sets up the idempotency annotations and an {@link IdempotencyTemplate}. An application's own {@link CallerResolver}
 * or {@link ResultCodec} bean replaces the default.
 */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration",
            "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration"
        })
@EnableConfigurationProperties({IdempotencyProperties.class, RedisSettings.class})
@Import({OperationsConfiguration.class, ResultConfiguration.class})
public final class IdempotencyAutoConfiguration {

    private static final String ADVISOR = "lockonceIdempotencyAdvisor";
    private static final String PROBE = "lockonceMethodProbeAdvisor";

    IdempotencyAutoConfiguration() {}

    @Bean(StoreChoice.BEAN)
    @DependsOnDatabaseInitialization
    RecordStoreRegistry lockonceIdempotencyStores(
            ConfigurableApplicationContext context, IdempotencyProperties properties, RedisSettings redis) {
        return checked(() -> StoreChoice.open(context, properties, redis));
    }

    @Bean
    IdempotencyEngine lockonceIdempotencyTemplate(
            Environment environment,
            IdempotencyProperties properties,
            RecordStoreRegistry stores,
            ConfigurableListableBeanFactory beans,
            ResultFormats results,
            FailureDetectors failures,
            RowChangeExecutor changes,
            Observations observations) {
        String application = environment.getProperty("spring.application.name");
        if (!StringUtils.hasText(application)) {
            throw new SetupException(
                    "Idempotency records are scoped by spring.application.name, which is not set.",
                    "Set it, to a name that all instances share and that will not change.");
        }
        return new IdempotencyEngine(
                checked(() -> properties.settings(application)),
                stores,
                new Callers(
                        DefaultCallerResolver.forBlockingCalls(beans),
                        beans.getBeanProvider(Credentials.Source.class).stream().toList(),
                        results.json()),
                results,
                failures,
                changes,
                observations);
    }

    @Bean
    RowChangeExecutor lockonceChanges(
            RecordStoreRegistry stores, FailureDetectors failures, Observations observations) {
        return new RowChangeExecutor(stores, failures, observations);
    }

    @Bean
    StateMachineRegistry lockonceMachines(ObjectProvider<StateMachine<?>> machines, RowChangeExecutor changes) {
        return new StateMachineRegistry(machines, changes);
    }

    @Bean
    FailureDetectors lockonceFailures(ObjectProvider<FailureDetector> detectors) {
        return new FailureDetectors(detectors.orderedStream().toList());
    }

    @Bean
    TokenOperations lockonceTokenOperations() {
        return new TokenOperations();
    }

    @Bean
    @ConditionalOnMissingBean
    CallerResolver lockonceSecurityCallerResolver() {
        return (DefaultCallerResolver) SecurityUser::current;
    }

    @Bean(ADVISOR)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceIdempotencyAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                IdempotencyInterceptor.ANNOTATIONS, Position.IDEMPOTENCY, beans, IdempotencyInterceptor::new);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceOriginAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(List.of(Idempotent.class), Position.CALLING_THREAD, beans, OriginProbe::of);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceIdempotencyResubscriptionAdvisor(ConfigurableListableBeanFactory beans) {
        return Resubscription.advisor(Idempotent.class, beans);
    }

    @Bean(PROBE)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceMethodProbeAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                IdempotencyInterceptor.ANNOTATIONS, Position.METHOD_RESULT, beans, method -> new MethodProbe());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static TransactionPlans lockonceTransactionPlans(ConfigurableListableBeanFactory beans) {
        return new TransactionPlans(beans);
    }

    @Bean
    static SmartInstantiationAwareBeanPostProcessor lockonceIdempotencyProxyEditor(
            ConfigurableListableBeanFactory beans, TransactionPlans plans) {
        return AdviceChain.editor(new ProxyEditor(
                beans.getBean(ADVISOR, AnnotationAdvisor.class),
                beans.getBean(PROBE, AnnotationAdvisor.class),
                new TransactionAdviceEditor(plans, beans),
                new AsyncCredentials(beans)));
    }

    @Bean
    static TransactionTracker.Installer lockonceIdempotencyTransactionTracker() {
        return new TransactionTracker.Installer();
    }

    @Bean
    static AdviceCheck lockonceIdempotencyAdviceCheck(ConfigurableListableBeanFactory beans) {
        return new AdviceCheck(beans.getBean(ADVISOR, AnnotationAdvisor.class), beans);
    }

    private static <T> T checked(Supplier<T> setUp) {
        try {
            return setUp.get();
        } catch (IllegalArgumentException e) {
            throw new SetupException("The lockonce.idempotent settings cannot work.", String.valueOf(e.getMessage()));
        }
    }
}
