package io.lockonce.lock.spring.internal.actuator;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockAdmin;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.spring.LeaderOnly;
import io.lockonce.lock.spring.LockAutoConfiguration;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.ClassUtils;

class LocksEndpointTest {

    @Test
    void forcedReleaseIsOffUntilEnabled() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class, LockAutoConfiguration.class, LockActuatorAutoConfiguration.class))
                .withPropertyValues("lockonce.lock.backend=local")
                .run(context -> {
                    LockEngine engine = context.getBean(LockEngine.class);
                    try (LockHandle lock = engine.acquire(LockRequest.of("k"))) {
                        String holder = engine.admin()
                                .inspect("local", "k")
                                .holders()
                                .get(0)
                                .id();
                        assertThat(context.getBean(LocksEndpoint.class)
                                        .release(SecurityContext.NONE, null, "k", holder)
                                        .getStatus())
                                .isEqualTo(403);
                        assertThat(engine.admin().inspect("local", "k").holders())
                                .noneMatch(LockAdmin.Party::revoked);
                    }
                });
    }

    @Test
    void theFirstPageAndAGaugeSayWhoLeads() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class,
                        LockAutoConfiguration.class,
                        LockActuatorAutoConfiguration.class,
                        ClassUtils.resolveClassName(
                                "io.lockonce.lock.spring.internal.metrics.LockMetricsAutoConfiguration", null)))
                .withPropertyValues("lockonce.lock.backend=local", "lockonce.lock.host=web-2")
                .withBean(SimpleMeterRegistry.class)
                .withBean(Billing.class)
                .run(context -> {
                    Gauge leads = context.getBean(SimpleMeterRegistry.class)
                            .get("lockonce.leader")
                            .tag("role", "billing")
                            .gauge();
                    Supplier<String> leaders = () -> String.valueOf(context.getBean(LocksEndpoint.class)
                            .locks(null, null, null, null)
                            .getBody()
                            .get("leaders"));
                    assertThat(leaders.get()).contains("role=billing", "thisInstance=true", "host=web-2");
                    assertThat(leads.value()).isOne();

                    context.getBean(LeaderElection.class).stop();

                    assertThat(leaders.get()).isEqualTo("[{role=billing, thisInstance=false}]");
                    assertThat(leads.value()).isZero();

                    context.getBean(LeaderElection.class).addRole("added-later");

                    assertThat(context.getBean(SimpleMeterRegistry.class)
                                    .find("lockonce.leader")
                                    .tag("role", "added-later")
                                    .gauge())
                            .isNotNull();
                });
    }

    static class Billing {

        @Scheduled(fixedDelay = 1_000)
        @LeaderOnly(role = "billing")
        public void run() {}
    }
}
