package io.lockonce.lock.spring.internal.transaction;

import io.lockonce.jdbc.OtherTransactions;
import io.lockonce.lock.spi.TransactionHook;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Keeps this package's services in a native image. */
final class LockTransactionHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources().registerPattern("META-INF/services/" + TransactionHook.class.getName());
        hints.reflection().registerType(SpringTransactionHook.class, MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        hints.resources().registerPattern("META-INF/services/" + OtherTransactions.class.getName());
        hints.reflection().registerType(FenceTransactions.class, MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
    }
}
