package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.internal.boot.IdempotencyProperties.Store;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.store.JdbcRecordStore;
import io.lockonce.idempotent.internal.store.LocalRecordStore;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.RedisRecordStore;
import io.lockonce.idempotent.internal.store.ReopeningRecordStore;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.internal.StartUp;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.OptionalBeans;
import io.lockonce.support.boot.RedisSettings;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Opens the store that the settings name, or that the application's beans imply. */
final class StoreChoice {
    static final String BEAN = "lockonceIdempotencyStores";

    private static final String REDIS_FACTORY = "org.springframework.data.redis.connection.RedisConnectionFactory";
    private static final String MANAGER_PROPERTY = "lockonce.idempotent.jdbc.transaction-manager";
    private static final String HOW = "For JDBC, add spring-boot-starter-jdbc and a DataSource. For Redis, add"
            + " spring-boot-starter-data-redis. For one JVM's memory, set lockonce.idempotent.store=local.";

    private StoreChoice() {}

    static RecordStoreRegistry open(
            ConfigurableApplicationContext context, IdempotencyProperties properties, RedisSettings redis) {
        IdempotencyProperties.Jdbc jdbc = properties.jdbc();
        if (jdbc.purgeInterval().toMillis() < 100) {
            throw new IllegalArgumentException("The purge interval must be 100 ms or more.");
        }
        return new RecordStoreRegistry(
                apart(context, properties, redis),
                () -> manager(context, jdbc.transactionManager()),
                source -> new JdbcRecordStore(source, jdbc.initializeSchema(), jdbc.purgeInterval()),
                context.getBean(TransactionPlans.class),
                context.getBean(ResultFormats.class));
    }

    static Store of(ConfigurableApplicationContext context, IdempotencyProperties properties) {
        return Objects.requireNonNullElse(properties.store(), dataSources(context) > 0 ? Store.JDBC : Store.REDIS);
    }

    /** Returns null if records go to the database. */
    private static @Nullable RecordStore apart(
            ConfigurableApplicationContext context, IdempotencyProperties properties, RedisSettings redis) {
        Store store = of(context, properties);
        if (store == Store.LOCAL) {
            return new LocalRecordStore(System::nanoTime);
        }
        if (store == Store.JDBC && hasDatabase(context)) {
            return null;
        }
        String url = redis.url();
        RedisOptions options = new RedisOptions(redis.replicaAcks(), redis.acceptEviction());
        if (store == Store.REDIS
                && StringUtils.hasText(url)
                && ClassUtils.isPresent(REDIS_FACTORY, context.getClassLoader())) {
            return new ReopeningRecordStore(() -> onRedis(ScriptRunners.connectingTo(url, options), properties));
        }
        if (store == Store.REDIS && OptionalBeans.count(context, REDIS_FACTORY) > 0) {
            var factory = OptionalBeans.only(context, RedisConnectionFactory.class, BEAN, "lockonce.redis.url");
            return new ReopeningRecordStore(() -> onRedis(ScriptRunners.using(factory, options), properties));
        }
        throw new SetupException(
                "Lockonce has no " + (properties.store() == null ? "" : store + " ") + "store for its records.", HOW);
    }

    private static RecordStore onRedis(ScriptRunner redis, IdempotencyProperties properties) {
        try {
            StartUp.await("idempotency store", redis.connect());
            return new RedisRecordStore(redis, properties.prefix());
        } catch (IllegalArgumentException e) {
            redis.close();
            throw e;
        }
    }

    private static PlatformTransactionManager manager(ConfigurableApplicationContext context, @Nullable String name) {
        if (!hasDatabase(context)) {
            throw new SetupException(
                    "State machines and versions work on a table, but the application has no database.",
                    "Add spring-boot-starter-jdbc and a DataSource.");
        }
        if (StringUtils.hasText(name)) {
            return context.getBean(name.strip(), PlatformTransactionManager.class);
        }
        if (dataSources(context) > 1) {
            throw new SetupException(
                    "There are several data sources, and Lockonce must write to the one that the work writes to.",
                    "Set " + MANAGER_PROPERTY + " to the name of its transaction manager.");
        }
        return OptionalBeans.only(context, PlatformTransactionManager.class, BEAN, MANAGER_PROPERTY);
    }

    private static boolean hasDatabase(ConfigurableApplicationContext context) {
        return dataSources(context) > 0
                && ClassUtils.isPresent("org.springframework.jdbc.core.RowMapper", context.getClassLoader());
    }

    private static int dataSources(ConfigurableApplicationContext context) {
        return OptionalBeans.count(context, DataSource.class.getName());
    }
}
