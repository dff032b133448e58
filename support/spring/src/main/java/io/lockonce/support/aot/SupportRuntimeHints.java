package io.lockonce.support.aot;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.expression.spel.ast.SpelNodeImpl;

/** What a native image must keep for either starter, including the store modules that they share. */
final class SupportRuntimeHints implements RuntimeHintsRegistrar {

    /** Looked up by name. Without a hint, an image would take them for absent and leave their support out. */
    private static final List<String> OPTIONAL = List.of(
            "com.zaxxer.hikari.HikariDataSource",
            "io.lettuce.core.RedisClient",
            "javax.sql.DataSource",
            "kotlinx.coroutines.reactor.MonoKt",
            "liquibase.integration.spring.SpringLiquibase",
            "org.apache.ibatis.session.SqlSession",
            "org.flywaydb.core.Flyway",
            "org.hibernate.Session",
            "org.mybatis.spring.SqlSessionHolder",
            "org.redisson.Redisson",
            "org.redisson.spring.data.connection.RedissonConnectionFactory",
            "org.springframework.data.redis.connection.RedisConnectionFactory",
            "org.springframework.jdbc.core.RowMapper",
            "org.springframework.orm.jpa.EntityManagerHolder",
            "reactor.core.publisher.Flux",
            "redis.clients.jedis.Jedis");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources().registerPattern("io/lockonce/**/*.lua").registerPattern("io/lockonce/**/*.sql");
        hints.resources().registerPattern("io/lockonce/*/messages*.properties");
        hints.resources().registerResourceBundle("io.lockonce.lock.messages");
        hints.resources().registerResourceBundle("io.lockonce.idempotent.messages");
        OPTIONAL.forEach(name -> hints.reflection().registerType(TypeReference.of(name)));
        hints.reflection().registerType(SpelNodeImpl.class, type -> type.withField("children"));
        hints.reflection()
                .registerType(
                        TypeReference.of("org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory"),
                        type -> type.withField("configuration"));
    }
}
