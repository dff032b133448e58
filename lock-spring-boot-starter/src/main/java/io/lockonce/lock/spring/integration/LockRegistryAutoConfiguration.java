package io.lockonce.lock.spring.integration;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.LockAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.integration.support.locks.LockRegistry;

/**
 * Offers a {@link LockonceLockRegistry} to an application that has Spring Integration and no {@link LockRegistry} of
 * its own. It is injected only where {@code @Qualifier("lockonceLockRegistry")} asks for it.
 */
@AutoConfiguration(after = LockAutoConfiguration.class)
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@ConditionalOnClass(LockRegistry.class)
@ConditionalOnSingleCandidate(LockTemplate.class)
public final class LockRegistryAutoConfiguration {

    LockRegistryAutoConfiguration() {}

    /**
     * It is not a default candidate. Otherwise a library that uses any registry it finds would move its locks here, and
     * during a rolling deployment its old and new instances would not exclude each other.
     */
    @Bean(defaultCandidate = false)
    @ConditionalOnMissingBean(LockRegistry.class)
    LockonceLockRegistry lockonceLockRegistry(LockTemplate locks) {
        return new LockonceLockRegistry(locks);
    }
}
