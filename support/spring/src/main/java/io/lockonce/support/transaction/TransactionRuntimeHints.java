package io.lockonce.support.transaction;

import java.sql.Connection;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;

/** What a native image must keep to follow dynamic-datasource's transactions. */
final class TransactionRuntimeHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.reflection()
                .registerType(TypeReference.of(DynamicDataSource.CONTEXT), MemberCategory.INVOKE_PUBLIC_METHODS)
                .registerType(TypeReference.of(DynamicDataSource.FACTORY), type -> type.withField("CONNECTION_HOLDER"))
                .registerType(
                        TypeReference.of(DynamicDataSource.PROXY),
                        MemberCategory.INVOKE_PUBLIC_METHODS,
                        MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        hints.proxies().registerJdkProxy(Connection.class);
    }
}
