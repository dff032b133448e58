package io.lockonce.lock.spring.internal.leader;

import io.lockonce.lock.leader.LeaderCandidate;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.support.SetupException;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.PriorityOrdered;

/** Adds the application's {@link LeaderCandidate} beans to the election, lazy ones too. */
final class CandidateRegistrar implements BeanPostProcessor, SetupCheck.Step, PriorityOrdered {

    private final ConfigurableListableBeanFactory beans;

    /** The candidates that the container has made itself, as opposed to a test's mocks. */
    private final Set<String> created = ConcurrentHashMap.newKeySet();

    private final Set<String> added = ConcurrentHashMap.newKeySet();
    private volatile boolean checked;

    CandidateRegistrar(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** It runs before the step that waits for the stores in use. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof LeaderCandidate) {
            created.add(name);
            if (checked
                    && !added.contains(name)
                    && !ScopedProxyUtils.isScopedTarget(name)
                    && beans.containsBeanDefinition(name)) {
                throw new SetupException(
                        "The LeaderCandidate '" + name
                                + "' has not stood for its role, since it was created after start-up.",
                        "Declare the bean with a type that is a LeaderCandidate.");
            }
        }
        return bean;
    }

    @Override
    public void check(SetupProblems problems) {
        Stream.concat(
                        Stream.of(beans.getBeanNamesForType(LeaderCandidate.class, true, false)),
                        List.copyOf(created).stream())
                .distinct()
                .filter(name -> beans.containsBean(name) && !ScopedProxyUtils.isScopedTarget(name))
                .filter(name -> !added.contains(name))
                .forEach(name -> problems.attempt(() -> add(name)));
        checked = true;
    }

    @Override
    public void resume() {
        checked = false;
    }

    private void add(String name) {
        LeaderCandidate candidate = beans.getBean(name, LeaderCandidate.class);
        String role = candidate.role();
        if (role == null && !created.contains(name)) {
            return;
        }
        try {
            var unused = LeaderElection.keyOf(role);
        } catch (IllegalArgumentException e) {
            throw new SetupException(
                    "The LeaderCandidate '" + name + "' cannot stand. " + e.getMessage(),
                    "Return a name such as \"billing\" from its role().");
        }
        LeaderConfiguration.election(beans).add(candidate);
        added.add(name);
    }
}
