package io.lockonce.lock.spring.internal.backend;

import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import java.util.function.Supplier;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;

/** The backend {@code local}, which is always set up. */
@Configuration(proxyBeanMethods = false)
final class LocalBackendConfiguration extends BackendProvider {

    LocalBackendConfiguration(ConfigurableApplicationContext context) {
        super(context, "local", "For locks within one JVM only, set lockonce.lock.backend=local.", Trait.SUGGESTED);
    }

    @Override
    protected Supplier<LockBackend> factory(String prefix) {
        return LocalLockBackend::new;
    }
}
