package io.lockonce.lock.spring.internal.boot;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;

/** What a native image must keep for locks, whatever the application's beans are. */
final class LockRuntimeHints implements RuntimeHintsRegistrar {

    /** Looked up by name. Without a hint, an image would take them for absent and leave their support out. */
    private static final List<String> OPTIONAL = List.of(
            "org.apache.curator.framework.CuratorFramework",
            "org.redisson.api.RedissonClient",
            "org.springframework.jdbc.datasource.ConnectionHolder",
            "org.springframework.r2dbc.connection.ConnectionHolder");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        OPTIONAL.forEach(name -> hints.reflection().registerType(TypeReference.of(name)));
        AwaitedExecutors.registerHints(hints);
    }
}
