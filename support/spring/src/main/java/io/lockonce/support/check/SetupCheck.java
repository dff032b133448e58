package io.lockonce.support.check;

import io.lockonce.support.SetupException;
import io.lockonce.support.boot.OwnBeans;
import io.lockonce.support.boot.StarterUsage;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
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
        default void check(SetupProblems problems) {}

        /** Called only if start-up is going to fail, for checks that would otherwise run later. */
        default void completeReport(SetupProblems problems) {}

        /** Called after a check that ran early, while beans were still being created. Another check may follow. */
        default void resume() {}
    }

    private final SetupProblems problems = new SetupProblems();

    @SuppressWarnings("NullAway.Init") // Spring sets it before any other call.
    private ConfigurableListableBeanFactory beans;

    private final AtomicBoolean checking = new AtomicBoolean();
    private volatile boolean reported;

    /** Creates it. {@link SetupRegistrar} defines the bean. */
    public SetupCheck() {}

    /**
     * Runs a check from a post-processor. During start-up its failure is kept for the one report, and the caller goes
     * on. After that, as for a lazy bean, it is thrown.
     */
    public static void attempt(BeanFactory beans, Runnable check) {
        SetupCheck setup = pending(beans);
        if (setup == null) {
            check.run();
        } else {
            setup.problems.attempt(check);
        }
    }

    /**
     * Returns what the action returns. It is for an action that cannot be skipped, such as a call from a
     * {@code @PostConstruct} method. If that fails during start-up, all checks run at once, and its
     * {@link SetupException} lists their problems too.
     */
    public static <T> T completing(BeanFactory beans, Supplier<T> action) {
        try {
            return action.get();
        } catch (SetupException first) {
            throw withOtherProblems(beans, first);
        }
    }

    /** As {@link #completing}, for a problem that has been caught already. */
    public static SetupException withOtherProblems(BeanFactory beans, SetupException first) {
        SetupCheck setup = pending(beans);
        if (setup == null || !setup.checking.compareAndSet(false, true)) {
            return first;
        }
        try {
            // Other failures are left out: they may come only from beans that are not finished.
            SetupProblems early = new SetupProblems();
            setup.runSteps(early);
            setup.steps().forEach(Step::resume);
            early.found().forEach(setup.problems::add);
            setup.problems.add(first);
            return SetupException.of(setup.problems.found());
        } finally {
            setup.checking.set(false);
        }
    }

    private static @Nullable SetupCheck pending(BeanFactory beans) {
        SetupCheck setup = beans.containsBean(BEAN) ? beans.getBean(BEAN, SetupCheck.class) : null;
        return setup == null || setup.reported ? null : setup;
    }

    @Override
    public void setBeanFactory(BeanFactory beanFactory) {
        beans = (ConfigurableListableBeanFactory) beanFactory;
    }

    @Override
    public void afterSingletonsInstantiated() {
        checking.set(true);
        runSteps(problems);
        reported = true;
        problems.throwIfAny();
    }

    private void runSteps(SetupProblems into) {
        steps().forEach(step -> into.attempt(() -> step.check(into)));
        createBeansInUse(into);
        if (into.hasAny()) {
            steps().forEach(step -> into.attempt(() -> step.completeReport(into)));
        }
    }

    private List<Step> steps() {
        return beans.getBeansOfType(Step.class, false, false).values().stream()
                .sorted(AnnotationAwareOrderComparator.INSTANCE)
                .toList();
    }

    /** Creates what {@link SetupRegistrar} has put off, so that a wrong setting shows now and not in some call. */
    private void createBeansInUse(SetupProblems into) {
        List<StarterUsage> used =
                StarterUsage.all(beans).stream().filter(StarterUsage::isInUse).toList();
        if (used.isEmpty()) {
            return;
        }
        for (String name : beans.getBeanDefinitionNames()) {
            boolean needed = OwnBeans.isFrom("io.lockonce.support.", beans, name)
                    || used.stream().anyMatch(starter -> starter.owns(name));
            if (needed && beans.findAnnotationOnBean(name, Lazy.class, false) == null) {
                into.attempt(() -> beans.getBean(name));
            }
        }
    }
}
