package io.lockonce.support.check;

import io.lockonce.support.boot.OwnBeans;
import io.lockonce.support.boot.StarterUsage;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;

/**
 * Runs the start-up checks of both starters, and fails once with all that is wrong. That happens when every singleton
 * exists, and before Spring starts the web server, the listener containers and the scheduled jobs.
 */
public final class SetupCheck implements SmartInitializingSingleton, BeanFactoryAware {

    static final String BEAN = "lockonceSetupCheck";

    /** A bean with checks of its own. Creating it must not fail. Steps run in their {@code Ordered} order. */
    public interface Step {

        /** Passes each check to {@link SetupProblems#attempt}. */
        void check(SetupProblems problems);
    }

    private final SetupProblems problems = new SetupProblems();

    @SuppressWarnings("NullAway.Init") // Spring sets it before any other call.
    private ConfigurableListableBeanFactory beans;

    private volatile boolean reported;

    /** Creates it. {@link SetupRegistrar} defines the bean. */
    public SetupCheck() {}

    /**
     * Runs a check from a post-processor. During start-up its failure is kept for the one report, and the caller goes
     * on. After that, as for a lazy bean, it is thrown.
     */
    public static void attempt(BeanFactory beans, Runnable check) {
        SetupCheck setup = beans.containsBean(BEAN) ? beans.getBean(BEAN, SetupCheck.class) : null;
        if (setup == null || setup.reported) {
            check.run();
        } else {
            setup.problems.attempt(check);
        }
    }

    @Override
    public void setBeanFactory(BeanFactory beanFactory) {
        beans = (ConfigurableListableBeanFactory) beanFactory;
    }

    @Override
    public void afterSingletonsInstantiated() {
        beans.getBeansOfType(Step.class, false, false).values().stream()
                .sorted(AnnotationAwareOrderComparator.INSTANCE)
                .forEach(step -> problems.attempt(() -> step.check(problems)));
        createBeansInUse();
        reported = true;
        problems.throwIfAny();
    }

    /** Creates what {@link SetupRegistrar} has put off, so that a wrong setting shows now and not in some call. */
    private void createBeansInUse() {
        List<StarterUsage> used =
                StarterUsage.all(beans).stream().filter(StarterUsage::isInUse).toList();
        if (used.isEmpty()) {
            return;
        }
        for (String name : beans.getBeanDefinitionNames()) {
            boolean needed = OwnBeans.isFrom("io.lockonce.support.", beans, name)
                    || used.stream().anyMatch(starter -> starter.owns(name));
            if (needed && beans.findAnnotationOnBean(name, Lazy.class, false) == null) {
                problems.attempt(() -> beans.getBean(name));
            }
        }
    }
}
