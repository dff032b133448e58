package io.lockonce.test.spring;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spi.LockBackend;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Gives the starters, which this module cannot depend on, the beans and properties that make them choose memory. The
 * lock starter prefers a {@link LockBackend} bean to a built-in backend or an earlier bean of the same name.
 */
final class InMemorySwitch implements BeanFactoryPostProcessor {

    static final String TEST_LOCKS = "lockonceTestLocks";

    private static final String ENGINE = "lockonceLockTemplate";
    private static final String DEFAULT_BACKEND = "lockonce.lock.backend";
    private static final List<String> BUILT_IN = List.of("jdbc", "local", "redis", "redisson", "redlock", "zookeeper");

    private final ConfigurableApplicationContext context;

    InMemorySwitch(ConfigurableApplicationContext context) {
        this.context = context;
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        for (String name : beans.getBeanNamesForType(LockTemplate.class, true, false)) {
            if (!beans.containsBean(ENGINE)) {
                throw new IllegalStateException("@InMemoryLockonce cannot switch the application's own LockTemplate "
                        + Keys.quote(name) + ". Leave that bean out of the test, or declare its LockBackend as a bean"
                        + " in its place.");
            }
        }
        override("lockonce.idempotent.store", "local");
        BeanDefinitionRegistry registry = (BeanDefinitionRegistry) beans;
        registry.registerBeanDefinition(
                TEST_LOCKS, new RootBeanDefinition(TestLocks.class, () -> replaceBackends(registry)));
        // The name of an application's own backend is known only from its bean, so the switch runs when beans are made.
        // It must run before the lock settings are bound. Boot names their bean by its prefix and class.
        for (String name : beans.getBeanDefinitionNames()) {
            if (name.startsWith("lockonce.lock-")) {
                beans.getBeanDefinition(name).setDependsOn(TEST_LOCKS);
            }
        }
    }

    private TestLocks replaceBackends(BeanDefinitionRegistry registry) {
        List<String> own = context.getBeansOfType(LockBackend.class).values().stream()
                .map(LockBackend::name)
                .toList();
        if (!isSet(DEFAULT_BACKEND) && own.size() <= 1) {
            override(DEFAULT_BACKEND, own.isEmpty() ? impliedDefault() : own.get(0));
        }
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.addAll(own);
        names.addAll(BUILT_IN);
        List<TestBackend> backends = names.stream().map(TestBackend::new).toList();
        for (TestBackend backend : backends) {
            BeanDefinition definition = new RootBeanDefinition(TestBackend.class, () -> backend);
            definition.setAutowireCandidate(false);
            registry.registerBeanDefinition(TEST_LOCKS + "." + backend.name(), definition);
        }
        return new TestLocks(backends);
    }

    /** The default keeps its name, so that a call which names it and one which does not still share their locks. */
    private String impliedDefault() {
        if (isSet("lockonce.lock.redlock.nodes") || isSet("lockonce.lock.redlock.nodes[0]")) {
            return "redlock";
        }
        if (isSet("lockonce.lock.zookeeper.connect-string")
                || hasBean("org.apache.curator.framework.CuratorFramework")) {
            return "zookeeper";
        }
        return isSet("lockonce.redis.url")
                        || hasBean("org.springframework.data.redis.connection.RedisConnectionFactory")
                ? "redis"
                : "local";
    }

    private boolean isSet(String property) {
        return StringUtils.hasText(context.getEnvironment().getProperty(property));
    }

    private boolean hasBean(String className) {
        ClassLoader loader = context.getClassLoader();
        return ClassUtils.isPresent(className, loader)
                && context.getBeanNamesForType(ClassUtils.resolveClassName(className, loader)).length > 0;
    }

    private void override(String property, String value) {
        context.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource("@InMemoryLockonce " + property, Map.of(property, value)));
    }
}
