package io.lockonce.lock.spring.internal.actuator;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockAdmin;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spring.LockAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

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
}
