package io.lockonce.lock.spring.internal.leader;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.spring.LeaderOnly;
import io.lockonce.lock.spring.internal.boot.LockEngineConfiguration;
import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.check.AdviceCheck;
import io.lockonce.support.check.SetupCheck;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;

/** Sets up the {@link LeaderElection}, which is created only when the application has a role or asks for it. */
@Configuration(proxyBeanMethods = false)
public final class LeaderConfiguration {

    private static final String ELECTION = "lockonceLeaderElection";
    private static final String ADVISOR = "lockonceLeaderAdvisor";

    /** A bean that hears of each role. */
    public interface RoleObserver {

        /** Is called when the application first stands for the role. */
        void added(LeaderElection election, String role);
    }

    LeaderConfiguration() {}

    /** Returns the election if it is in use, and does not create it. */
    public static Optional<LeaderElection> electionInUse(SingletonBeanRegistry beans) {
        return Optional.ofNullable((LeaderElection) beans.getSingleton(ELECTION));
    }

    /** Returns the election, having begun to connect its store, so that start-up reports one that cannot work. */
    static LeaderElection election(ConfigurableListableBeanFactory beans) {
        beans.getBean(LockEngineConfiguration.USAGE, StarterUsage.class).markInUse();
        if (beans.getBean(LockTemplate.class) instanceof LockEngine engine) {
            engine.connect();
        }
        return beans.getBean(ELECTION, LeaderElection.class);
    }

    @Lazy
    @Bean(name = ELECTION, destroyMethod = "")
    LeaderElection lockonceLeaderElection(ConfigurableListableBeanFactory beans, LeaderLifecycle lifecycle) {
        LeaderElection election = new LeaderElection(beans.getBean(LockTemplate.class));
        election.onNewRole(
                role -> beans.getBeanProvider(RoleObserver.class).forEach(each -> each.added(election, role)));
        return lifecycle.manage(election);
    }

    @Bean
    LeaderLifecycle lockonceLeaderLifecycle() {
        return new LeaderLifecycle();
    }

    @Bean
    static CandidateRegistrar lockonceCandidateRegistrar(ConfigurableListableBeanFactory beans) {
        return new CandidateRegistrar(beans);
    }

    @Bean(ADVISOR)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceLeaderAdvisor(ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                List.of(LeaderOnly.class),
                Position.LEADER,
                beans,
                method -> SetupCheck.completing(beans, () -> LeaderOnlyInterceptor.of(method)));
    }

    @Bean
    static AdviceCheck lockonceLeaderAdviceCheck(ConfigurableListableBeanFactory beans) {
        return new AdviceCheck(
                beans.getBean(ADVISOR, AnnotationAdvisor.class),
                beans.getBean(LockEngineConfiguration.USAGE, StarterUsage.class),
                beans);
    }
}
