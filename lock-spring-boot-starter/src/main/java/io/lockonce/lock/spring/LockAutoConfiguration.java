package io.lockonce.lock.spring;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.support.boot.ListedImports;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Import;

/**
 * Sets up {@link DistributedLock} and a {@link LockTemplate}. An application's own {@code LockTemplate} bean replaces
 * the engine, and its own {@link LockBackend} beans are used in preference to the built-in ones.
 */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration",
            "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration"
        })
@Import(ListedImports.class)
public final class LockAutoConfiguration {

    LockAutoConfiguration() {}
}
