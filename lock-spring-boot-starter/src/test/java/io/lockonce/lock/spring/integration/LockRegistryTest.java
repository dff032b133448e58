package io.lockonce.lock.spring.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.LockAutoConfiguration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.integration.support.locks.DefaultLockRegistry;
import org.springframework.integration.support.locks.LockRegistry;

class LockRegistryTest {

    private final ApplicationContextRunner app = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    AopAutoConfiguration.class, LockAutoConfiguration.class, LockRegistryAutoConfiguration.class))
            .withPropertyValues("lockonce.lock.backend=local");

    @Test
    void bootFindsTheAutoConfiguration() {
        assertThat(ImportCandidates.load(AutoConfiguration.class, null))
                .contains(LockRegistryAutoConfiguration.class.getName());
    }

    @Test
    void theRegistryIsInjectedOnlyWhereItIsNamed() {
        app.withBean(User.class).run(context -> {
            User user = context.getBean(User.class);
            assertThat(user.named()).isInstanceOf(LockonceLockRegistry.class);
            assertThat(user.any()).isEmpty();
        });
    }

    @Test
    void aLibraryStillMakesItsOwnRegistryInAChildContext() {
        app.run(parent -> new ApplicationContextRunner()
                .withParent(parent)
                .withUserConfiguration(Library.class)
                .run(child -> assertThat(child).hasBean("libraryRegistry")));
    }

    @Test
    void itBacksOffForARegistryOfTheApplicationOrOfAnotherAutoConfiguration() {
        app.withBean(DefaultLockRegistry.class, () -> new DefaultLockRegistry())
                .run(context -> assertThat(context).doesNotHaveBean(LockonceLockRegistry.class));
        app.withConfiguration(AutoConfigurations.of(Library.class))
                .run(context -> assertThat(context).doesNotHaveBean(LockonceLockRegistry.class));
    }

    @Test
    void itBacksOffWithoutIntegration() {
        app.withClassLoader(new FilteredClassLoader("org.springframework.integration"))
                .run(context -> assertThat(context).doesNotHaveBean("lockonceLockRegistry"));
    }

    /** Type arguments in the class file would break reflection, and so every bean look-up, on Integration 6.5. */
    @Test
    void theClassPassesNoTypeArgument() {
        assertThat(LockonceLockRegistry.class.getGenericInterfaces()).containsExactly(LockRegistry.class);
    }

    @Test
    void aKeyIsTheLockOfItsText() {
        UUID id = UUID.randomUUID();
        Map<Object, String> texts =
                Map.of("a", "a", new StringBuilder("b"), "b", 7L, "7", id, id.toString(), ChronoUnit.DAYS, "DAYS");
        app.run(context -> texts.forEach((key, text) -> {
            Lock lock = context.getBean(LockonceLockRegistry.class).obtain(key);
            Lock same = context.getBean(LockTemplate.class).asLock(text);
            lock.lock();
            boolean free = CompletableFuture.supplyAsync(same::tryLock).join();
            lock.unlock();
            assertThat(free).as(text).isFalse();
        }));
    }

    @Test
    void aKeyWhoseTextCanDifferBetweenJvmsIsRefused() {
        app.run(context -> {
            LockonceLockRegistry registry = context.getBean(LockonceLockRegistry.class);
            assertThatThrownBy(() -> registry.obtain(new byte[1]))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("is a byte[]");
            assertThatThrownBy(() -> registry.obtain(null)).hasMessageContaining("is null");
            assertThatThrownBy(() -> registry.obtain(" ")).hasMessageContaining("is blank");
        });
    }

    record User(@Qualifier("lockonceLockRegistry") LockRegistry<Lock> named, Optional<LockRegistry<?>> any) {}

    @AutoConfiguration
    static class Library {

        @Bean
        @ConditionalOnMissingBean(LockRegistry.class)
        DefaultLockRegistry libraryRegistry() {
            return new DefaultLockRegistry();
        }
    }
}
