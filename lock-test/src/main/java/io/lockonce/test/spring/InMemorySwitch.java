package io.lockonce.test.spring;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.internal.store.BackendReplacer;
import io.lockonce.lock.leader.LeaderElection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.util.ClassUtils;

/**
 * Finds {@link InMemoryLockonce} on a test class. It then gives the starters, which this module cannot depend on, the
 * bean and the properties that make them choose memory.
 */
final class InMemorySwitch implements ContextCustomizerFactory {

    static final String TEST_LOCKS = "lockonceTestLocks";

    private static final String BOOT = "org.springframework.boot.autoconfigure.AutoConfiguration";
    private static final String ENGINE = "lockonceLockTemplate";

    @Override
    public @Nullable ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        return TestContextAnnotationUtils.hasAnnotation(testClass, InMemoryLockonce.class) ? new Customizer() : null;
    }

    private static void switchToMemory(ConfigurableApplicationContext context) {
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        for (String name : beans.getBeanNamesForType(LockTemplate.class, true, false)) {
            if (!beans.containsBean(ENGINE)) {
                throw new IllegalStateException("@InMemoryLockonce cannot switch the application's own LockTemplate "
                        + Keys.quote(name) + ". Leave that bean out of the test, or declare its LockBackend as a bean"
                        + " in its place.");
            }
        }
        context.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource(
                        "@InMemoryLockonce",
                        Map.of("lockonce.idempotent.store", "local", "lockonce.test.in-memory", true)));
        Map<String, TestBackend> backends = new ConcurrentSkipListMap<>(String.CASE_INSENSITIVE_ORDER);
        BackendReplacer replacer = name -> backends.computeIfAbsent(name, TestBackend::new);
        beans.registerSingleton("lockonceTestBackends", replacer);
        beans.registerSingleton(TEST_LOCKS, new TestLocks(backends.values()));
        beans.registerSingleton(
                "lockonceTestLeaders", new TestLeaders(backends.values(), () -> beans.getBean(LeaderElection.class)));
    }

    /** All are equal, so test classes can share a cached context. */
    private record Customizer() implements ContextCustomizer {

        @Override
        public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration merged) {
            if (ClassUtils.isPresent(BOOT, context.getClassLoader())
                    && context.getBeanFactory() instanceof BeanDefinitionRegistry registry) {
                registry.registerBeanDefinition("lockonceTestStarters", new RootBeanDefinition(StarterImports.class));
            }
            context.addBeanFactoryPostProcessor(beans -> switchToMemory(context));
        }
    }
}
