package io.lockonce.lock.spring.internal.boot;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.DatabaseReadiness;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import io.lockonce.support.check.SetupRegistrar;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Sets up the engine on its backends. It reads no setting until a lock is needed. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(LockProperties.class)
@Import({SetupRegistrar.class, DatabaseReadiness.class})
public final class LockEngineConfiguration {

    /** The name of the lock starter's {@link StarterUsage} bean. */
    public static final String USAGE = "lockonceLockUsage";

    static final String ENGINE = "lockonceLockTemplate";

    LockEngineConfiguration() {}

    @Bean(ENGINE)
    @ConditionalOnMissingBean(LockTemplate.class)
    LockEngine lockonceLockTemplate(ConfigurableApplicationContext context, @Qualifier(USAGE) StarterUsage usage) {
        return LockEngine.deferred(() -> {
            usage.markInUse();
            return SetupCheck.completing(context, () -> SetupProblems.unwrapping(() -> builder(context)));
        });
    }

    @Bean
    EngineLifecycle lockonceLockLifecycle(
            Map<String, LockTemplate> templates,
            ConfigurableApplicationContext context,
            @Qualifier(USAGE) StarterUsage usage) {
        return new EngineLifecycle(templates, context, usage);
    }

    static SetupException wrongSetting(IllegalArgumentException cause) {
        return new SetupException("The lockonce.lock settings cannot work.", String.valueOf(cause.getMessage()));
    }

    private static LockEngine.Builder builder(ConfigurableApplicationContext context) {
        LockProperties properties = context.getBean(LockProperties.class);
        Supplier<BackendChoice> choice = () -> checked(() -> new BackendChoice(context, properties));
        try {
            return choice.get()
                    .engine()
                    .settings(checked(properties::engineSettings))
                    .origin(
                            context.getEnvironment().getProperty("spring.application.name", "application"),
                            properties.host());
        } catch (SetupException first) {
            // Without an engine, no later check would find the rest.
            SetupProblems.checkAll(
                    () -> checked(properties::engineSettings),
                    () -> choice.get().chooseDefault());
            throw first;
        }
    }

    private static <T> T checked(Supplier<T> setUp) {
        try {
            return setUp.get();
        } catch (IllegalArgumentException e) {
            throw wrongSetting(e);
        }
    }
}
