package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.FailureDetector;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.advice.IdempotencyAdviceConfiguration;
import io.lockonce.idempotent.internal.caller.DefaultCallerResolver;
import io.lockonce.idempotent.internal.caller.IdentityResolver;
import io.lockonce.idempotent.internal.engine.FailureDetectors;
import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.IdempotencySettings;
import io.lockonce.idempotent.internal.engine.IssuedTokens;
import io.lockonce.idempotent.internal.engine.Observations;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.engine.StoreChoice;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.row.RowChangeExecutor;
import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import io.lockonce.idempotent.internal.store.jdbc.JdbcStoreProvider;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.ListedImports;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.text.UserMessages;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/**
 * Sets up the idempotency annotations and an {@link IdempotencyTemplate}. An application's own {@link CallerResolver}
 * or {@link ResultCodec} bean replaces the default.
 */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration",
            "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration"
        })
@EnableConfigurationProperties(IdempotencyProperties.class)
@Import(ListedImports.class)
public final class IdempotencyAutoConfiguration {

    /** Set by {@code @InMemoryLockonce}, whose module this one does not depend on. */
    private static final String IN_MEMORY = "lockonce.test.in-memory";

    private static final String APPLICATION = "spring.application.name";

    IdempotencyAutoConfiguration() {}

    @Bean(RecordStoreProvider.OWNER_BEAN)
    @DependsOnDatabaseInitialization
    RecordStoreRegistry lockonceIdempotencyStores(
            List<RecordStoreProvider> providers,
            JdbcStoreProvider jdbc,
            TransactionPlans plans,
            ResultFormats results,
            Environment environment,
            StoreLifecycle lifecycle) {
        boolean inMemory = environment.getProperty(IN_MEMORY, Boolean.class, false);
        // Read by itself, so that another setting which cannot be read does not hide the store's problems.
        String store = Binder.get(environment)
                .bind("lockonce.idempotent.store", String.class)
                .orElse(null);
        return lifecycle.manage(new RecordStoreRegistry(
                new StoreChoice(providers, store, inMemory),
                jdbc,
                plans,
                results,
                environment.getProperty(APPLICATION, "")));
    }

    @Bean
    StoreLifecycle lockonceIdempotencyLifecycle(
            ListableBeanFactory beans, @Qualifier(IdempotencyAdviceConfiguration.USAGE) StarterUsage usage) {
        return new StoreLifecycle(beans, usage);
    }

    /** Without a name, the registry lets a call use only the store in memory. */
    @Bean
    IdempotencySettings lockonceIdempotencySettings(Environment environment, IdempotencyProperties properties) {
        return checked(() -> properties.settings(environment.getProperty(APPLICATION, "")));
    }

    @Bean
    IdempotencyEngine lockonceIdempotencyEngine(
            IdempotencySettings settings,
            RecordStoreRegistry stores,
            ConfigurableListableBeanFactory beans,
            ResultFormats results,
            FailureDetectors failures,
            IssuedTokens tokens) {
        return new IdempotencyEngine(
                settings, stores, new IdentityResolver(beans, results.json()), results, failures, tokens);
    }

    @Bean
    IdempotencyTemplate lockonceIdempotencyTemplate(
            ListableBeanFactory beans, @Qualifier(IdempotencyAdviceConfiguration.USAGE) StarterUsage usage) {
        return new DeferredIdempotencyTemplate(beans, () -> {
            usage.markInUse();
            return new DefaultIdempotencyTemplate(
                    beans.getBean(IdempotencyEngine.class),
                    beans.getBean(RowChangeExecutor.class),
                    beans.getBean(RecordStoreRegistry.class),
                    beans.getBean(ResultFormats.class),
                    beans.getBean(Observations.class),
                    UserMessages.of(beans));
        });
    }

    @Bean
    FailureDetectors lockonceFailures(ObjectProvider<FailureDetector> detectors) {
        return new FailureDetectors(detectors.orderedStream().toList());
    }

    @Bean
    IssuedTokens lockonceIssuedTokens(RecordStoreRegistry stores, IdempotencySettings settings) {
        return new IssuedTokens(stores, settings);
    }

    @Bean
    @ConditionalOnMissingBean
    CallerResolver lockonceSecurityCallerResolver() {
        return new DefaultCallerResolver();
    }

    private static <T> T checked(Supplier<T> setUp) {
        try {
            return setUp.get();
        } catch (IllegalArgumentException e) {
            throw new SetupException("The lockonce.idempotent settings cannot work.", String.valueOf(e.getMessage()));
        }
    }
}
