package io.lockonce.support.boot;

import io.lockonce.support.SetupException;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/** Finds the application's beans of types that may not be on the class path. */
public final class OptionalBeans {

    private OptionalBeans() {}

    /** Counts the beans of the named type, without creating them. */
    public static int count(ApplicationContext context, String className) {
        ClassLoader loader = context.getClassLoader();
        return ClassUtils.isPresent(className, loader)
                ? BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                                context, ClassUtils.resolveClassName(className, loader))
                        .length
                : 0;
    }

    /**
     * Returns the only or primary bean of the type, and has it destroyed after the bean that will use it.
     *
     * @param alternative what the user can use instead, for the message if there are several
     */
    public static <T> T only(ConfigurableApplicationContext context, Class<T> type, String user, String alternative) {
        for (String name : context.getBeanNamesForType(type)) {
            context.getBeanFactory().registerDependentBean(name, user);
        }
        return context.getBeanProvider(type).getIfUnique(() -> {
            throw new SetupException(
                    "Lockonce needs one " + type.getSimpleName() + " bean, but there are none or several.",
                    "Define one, mark one as @Primary, or use " + alternative + ".");
        });
    }
}
