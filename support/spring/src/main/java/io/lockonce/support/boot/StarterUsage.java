package io.lockonce.support.boot;

import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.Supertypes;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.env.Environment;

/**
 * Tells whether the application uses one starter. Until it does, the starter connects to nothing, checks nothing and
 * changes no bean.
 *
 * <p>The answer comes from bean definitions and creates no bean, so a post-processor may ask. It can turn from no to
 * yes, but never back: a bean's declared type may hide its annotations, and a template may be looked up at any time.
 */
public final class StarterUsage {

    private final String packagePrefix;
    private final AnnotationAdvisor advisor;
    private final Set<String> templateTypes;
    private final BooleanSupplier switchedOn;
    private final ConfigurableListableBeanFactory beans;
    private final List<Runnable> waiting = new ArrayList<>();
    private volatile @Nullable Scan scan;
    private volatile boolean inUse;

    /** What the bean definitions show. {@code templates} names the starter's own template beans. */
    private record Scan(boolean annotated, boolean needsTemplate, List<String> templates) {}

    /**
     * Creates it.
     *
     * @param packagePrefix starts the names of the starter's classes
     * @param templateTypes the names of the types through which code calls the starter
     * @param switchedOn tells whether a setting turns on a feature that calls the template
     */
    public StarterUsage(
            String packagePrefix,
            AnnotationAdvisor advisor,
            Set<String> templateTypes,
            BooleanSupplier switchedOn,
            ConfigurableListableBeanFactory beans) {
        this.packagePrefix = packagePrefix;
        this.advisor = advisor;
        this.templateTypes = templateTypes;
        this.switchedOn = switchedOn;
        this.beans = beans;
    }

    /** Returns the usage of each starter that the context has. */
    public static Collection<StarterUsage> all(ListableBeanFactory beans) {
        return beans.getBeansOfType(StarterUsage.class, false, false).values();
    }

    /** Tells whether either starter is in use. Each call looks beans up; keep {@link #all} for a hot path. */
    public static boolean isAnyInUse(ListableBeanFactory beans) {
        return all(beans).stream().anyMatch(StarterUsage::isInUse);
    }

    /** Tells whether a switch is on. A value that is no boolean counts, so that start-up reports it. */
    public static boolean isOn(Environment environment, String property) {
        String value = environment.getProperty(property, "").strip().toLowerCase(Locale.ROOT);
        return !Set.of("", "false", "off", "no", "0").contains(value);
    }

    /** Tells whether a bean has one of the starter's annotations or a template, or the starter has been called. */
    public boolean isInUse() {
        if (!inUse && (scan().annotated() || needsTemplate())) {
            markInUse();
        }
        return inUse;
    }

    /** Tells whether an application's bean has a template, or a feature that calls one is switched on. */
    public boolean needsTemplate() {
        return scan().needsTemplate()
                || scan().templates().stream()
                        .flatMap(name -> Stream.of(beans.getDependentBeans(name)))
                        .anyMatch(dependent -> !OwnBeans.contains(beans, dependent));
    }

    /** Runs the action once the starter is in use: now, or on the thread that first finds it to be. */
    public void whenInUse(Runnable action) {
        var unused = isInUse();
        synchronized (waiting) {
            if (!inUse) {
                waiting.add(action);
                return;
            }
        }
        action.run();
    }

    /**
     * Notes a use, and returns when every action that was waiting for one has run. It counts in the parent contexts
     * too, since a call can reach their beans.
     */
    public void markInUse() {
        if (inUse) {
            return;
        }
        for (BeanFactory parent = beans.getParentBeanFactory();
                parent instanceof ConfigurableListableBeanFactory outer;
                parent = outer.getParentBeanFactory()) {
            all(outer).stream()
                    .filter(usage -> usage.packagePrefix.equals(packagePrefix))
                    .forEach(StarterUsage::markInUse);
        }
        synchronized (waiting) {
            while (!waiting.isEmpty()) {
                waiting.remove(0).run();
            }
            inUse = true;
        }
    }

    /** Tells whether the bean is one of this starter's own. */
    public boolean owns(String beanName) {
        return OwnBeans.isFrom(packagePrefix, beans, beanName);
    }

    /** Returns the type that the definition declares, or null if that is unknown or cannot be loaded. */
    public static @Nullable Class<?> declaredType(ConfigurableListableBeanFactory beans, String name) {
        try {
            return beans.getType(name, false);
        } catch (BeansException | LinkageError neverCreated) {
            return null;
        }
    }

    private Scan scan() {
        Scan known = scan;
        if (known == null) {
            known = scanDefinitions();
            scan = known;
        }
        return known;
    }

    private Scan scanDefinitions() {
        boolean annotated = false;
        boolean needsTemplate = switchedOn.getAsBoolean();
        List<String> templates = new ArrayList<>();
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = declaredType(beans, name);
            if (type == null) {
                continue;
            }
            boolean own = OwnBeans.contains(beans, name);
            if (isTemplate(type)) {
                templates.add(name);
                needsTemplate |= !own;
            } else if (!own && (!beans.containsSingleton(name) || beans.isFactoryBean(name))) {
                // A bean that exists already is a test's mock, or has been seen while it was created.
                annotated |= !advisor.advisedMethods(type).isEmpty();
                needsTemplate |= takesTemplate(name, type);
            }
        }
        return new Scan(annotated, needsTemplate, templates);
    }

    private boolean takesTemplate(String name, Class<?> type) {
        Executable factory = beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
                ? definition.getResolvedFactoryMethod()
                : null;
        try {
            Stream<Class<?>> parameters = (factory != null
                            ? Stream.of(factory)
                            : Stream.of(type.getDeclaredConstructors()))
                    .flatMap(creator -> Stream.of(creator.getParameterTypes()));
            Stream<Class<?>> fields = Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                    .flatMap(each -> Stream.of(each.getDeclaredFields()))
                    .filter(field -> field.getAnnotations().length > 0)
                    .map(Field::getType);
            return Stream.concat(parameters, fields).anyMatch(this::isTemplate);
        } catch (LinkageError namesAnAbsentLibrary) {
            return false;
        }
    }

    private boolean isTemplate(Class<?> type) {
        return Supertypes.isAnyOf(type, templateTypes);
    }
}
