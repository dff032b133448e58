package io.lockonce.support.boot;

import java.util.List;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Tells Lockonce's own beans from the application's, by their definitions. */
public final class OwnBeans {

    private static final List<String> PACKAGES = List.of(
            "io.lockonce.support.",
            "io.lockonce.lock.spring.internal.",
            "io.lockonce.lock.spring.integration.",
            "io.lockonce.lock.etcd.spring.",
            "io.lockonce.idempotent.internal.");

    private OwnBeans() {}

    /** Tells whether Lockonce has defined the bean. */
    public static boolean contains(ConfigurableListableBeanFactory beans, String name) {
        return PACKAGES.stream().anyMatch(each -> isFrom(each, beans, name));
    }

    /** Tells whether Lockonce has defined the bean in a package whose name starts like this. */
    public static boolean isFrom(String packagePrefix, ConfigurableListableBeanFactory beans, String name) {
        // A configuration class has its class's name, and every other bean of Lockonce's starts with "lockonce".
        if (!(name.startsWith("lockonce") || name.startsWith("io.lockonce.")) || !beans.containsBeanDefinition(name)) {
            return false;
        }
        BeanDefinition definition = beans.getBeanDefinition(name);
        String source = definition.getFactoryBeanName() != null
                ? definition.getFactoryBeanName()
                : definition.getBeanClassName();
        return source != null && source.startsWith(packagePrefix);
    }
}
