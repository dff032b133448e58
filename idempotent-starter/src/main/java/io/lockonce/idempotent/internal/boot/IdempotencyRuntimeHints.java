package io.lockonce.idempotent.internal.boot;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.util.ClassUtils;

/** What a native image must keep for idempotency, whatever the application's beans are. */
final class IdempotencyRuntimeHints implements RuntimeHintsRegistrar {

    /** Looked up by name. Without a hint, an image would take them for absent and leave their support out. */
    private static final List<String> OPTIONAL = List.of(
            "com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor",
            "org.springframework.http.HttpEntity",
            "org.springframework.messaging.handler.annotation.MessageMapping",
            "org.springframework.security.core.Authentication",
            "org.springframework.security.crypto.encrypt.AesBytesEncryptor",
            "org.springframework.web.server.ServerWebExchange",
            "tools.jackson.databind.json.JsonMapper");

    /** Asked which database a thread has chosen. */
    private static final List<String> ROUTERS = List.of(
            "com.baomidou.dynamic.datasource.DynamicRoutingDataSource",
            "com.baomidou.dynamic.datasource.ds.AbstractRoutingDataSource",
            "com.baomidou.dynamic.datasource.ds.ItemDataSource",
            "com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder",
            "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource");

    /** Read as Java beans, for their data source. */
    private static final List<String> WITH_PROPERTIES = List.of(
            "org.springframework.jdbc.datasource.DataSourceTransactionManager",
            "org.springframework.jdbc.support.JdbcTransactionManager",
            "org.springframework.orm.jpa.JpaTransactionManager");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        OPTIONAL.forEach(name -> hints.reflection().registerType(TypeReference.of(name)));
        ROUTERS.forEach(name ->
                hints.reflection().registerType(TypeReference.of(name), MemberCategory.INVOKE_DECLARED_METHODS));
        for (String name : WITH_PROPERTIES) {
            hints.reflection().registerTypeIfPresent(loader, name, MemberCategory.INVOKE_PUBLIC_METHODS);
        }
        hints.reflection()
                .registerType(TypeReference.of("sun.reflect.ReflectionFactory"), MemberCategory.INVOKE_PUBLIC_METHODS);
        Class<?> page = ClassUtils.resolveClassName("io.lockonce.idempotent.web.ViewFormat$Page", loader);
        new BindingReflectionHintsRegistrar().registerReflectionHints(hints.reflection(), page);
    }
}
