package io.lockonce.lock.spring.internal.transaction;

import io.lockonce.jdbc.OtherTransactions;
import io.lockonce.lock.spi.TransactionHook;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;

/** Keeps this package's services, and the types that it looks up, in a native image. */
final class LockTransactionHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources().registerPattern("META-INF/services/" + TransactionHook.class.getName());
        hints.reflection().registerType(SpringTransactionHook.class, MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        hints.resources().registerPattern("META-INF/services/" + OtherTransactions.class.getName());
        hints.reflection().registerType(FenceTransactions.class, MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        for (UntouchedTransaction.Driver driver : UntouchedTransaction.DRIVERS) {
            for (UntouchedTransaction.Getter getter : driver.path()) {
                hints.reflection().registerType(TypeReference.of(getter.type()), MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
        hints.reflection().registerType(TypeReference.of(IsolationSetting.DYNAMIC));
        for (IsolationSetting.Pool pool : IsolationSetting.POOLS) {
            hints.reflection().registerType(TypeReference.of(pool.sourceType()));
            hints.reflection().registerType(TypeReference.of(pool.connectionType()));
        }
    }
}
