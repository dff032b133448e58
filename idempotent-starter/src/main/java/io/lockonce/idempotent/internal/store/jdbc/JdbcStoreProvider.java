package io.lockonce.idempotent.internal.store.jdbc;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.SqlError;
import io.lockonce.jdbc.TableName;
import io.lockonce.jdbc.TableSetup;
import io.lockonce.jdbc.UnsupportedDatabaseException;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.DatabaseReadiness;
import io.lockonce.support.boot.OptionalBeans;
import io.lockonce.support.boot.StoreAddress;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** Offers the {@code jdbc} store. State machines and versions use its database too, whichever store is chosen. */
@Configuration(proxyBeanMethods = false)
@Order(1)
@EnableConfigurationProperties(JdbcStoreProvider.StoreProperties.class)
public final class JdbcStoreProvider implements RecordStoreProvider {

    private static final String MANAGER_PROPERTY = "lockonce.idempotent.jdbc.transaction-manager";
    private static final String REDIS = "org.springframework.data.redis.connection.RedisConnectionFactory";

    private final ConfigurableApplicationContext context;
    private final StoreProperties properties;
    private final Supplier<PlatformTransactionManager> manager = SingletonSupplier.of(this::findManager);

    /**
     * The JDBC store.
     *
     * @param initializeSchema When to create a missing table.
     * @param schema Schema of the table, which on MySQL is a database. The connection's own if not set.
     * @param table Name of the table of records.
     * @param transactionManager Bean name of the transaction manager to use where a method names none. Required with
     *     several data sources.
     * @param purgeInterval How often each instance deletes expired rows.
     */
    @ConfigurationProperties("lockonce.idempotent.jdbc")
    record StoreProperties(
            @DefaultValue("embedded") SchemaMode initializeSchema,
            @Nullable String schema,
            @DefaultValue("lockonce_idempotency") String table,
            @Nullable String transactionManager,
            @DefaultValue("1m") Duration purgeInterval) {}

    JdbcStoreProvider(ConfigurableApplicationContext context, StoreProperties properties) {
        if (properties.purgeInterval().toMillis() < 100) {
            throw new SetupException(
                    "The lockonce.idempotent settings cannot work.", "The purge interval must be 100 ms or more.");
        }
        this.context = context;
        this.properties = properties;
    }

    @Override
    public String name() {
        return "jdbc";
    }

    @Override
    public boolean isDefault() {
        return dataSources() > 0;
    }

    @Override
    public String address() {
        return StoreAddress.ofClient(
                context.getBean(TransactionPlans.class).database(manager()).source());
    }

    @Override
    public String instructions() {
        return "For JDBC, add spring-boot-starter-jdbc and a DataSource.";
    }

    @Override
    public @Nullable RecordStore open() {
        return hasDatabase()
                ? open(context.getBean(TransactionPlans.class)
                        .database(manager())
                        .source())
                : null;
    }

    /** Opens a store in one of the application's databases. */
    public JdbcRecordStore open(DataSource source) {
        DatabaseReadiness.requireDefaultRoute(source);
        try {
            TableName name = TableName.of(properties.schema(), properties.table(), "lockonce.idempotent.jdbc.table");
            TableSetup setup = new TableSetup(name, properties.initializeSchema(), TableSetup.toolOf(context));
            return new JdbcRecordStore(source, setup, properties.purgeInterval());
        } catch (UnsupportedDatabaseException e) {
            throw new SetupException(
                    e.problem(),
                    "Keep the records in Redis: "
                            + (OptionalBeans.count(context, REDIS) > 0
                                    ? ""
                                    : "add spring-boot-starter-data-redis, and ")
                            + "set lockonce.idempotent.store=redis.");
        } catch (IllegalArgumentException e) {
            // A database that is first used during a failover can be read-only for a moment.
            if (context.isRunning()
                    && e.getCause() instanceof SQLException cause
                    && SqlError.READ_ONLY.matches(cause)) {
                throw new IdempotencyStoreException(String.valueOf(e.getMessage()), cause);
            }
            throw new SetupException("The jdbc store cannot be used as it is set up.", String.valueOf(e.getMessage()));
        }
    }

    /** Returns the transaction manager for work that names none, or throws a {@link SetupException}. */
    public PlatformTransactionManager manager() {
        return manager.get();
    }

    private PlatformTransactionManager findManager() {
        String name = properties.transactionManager();
        if (!hasDatabase()) {
            throw new SetupException(
                    "State machines, versions and local steps work on a table, but the application has no database.",
                    "Add spring-boot-starter-jdbc and a DataSource.");
        }
        if (StringUtils.hasText(name)) {
            return context.getBean(name.strip(), PlatformTransactionManager.class);
        }
        if (dataSources() > 1) {
            throw new SetupException(
                    "There are several data sources, and Lockonce must write to the one that the work writes to.",
                    "Set " + MANAGER_PROPERTY + " to the name of its transaction manager.");
        }
        return OptionalBeans.only(context, PlatformTransactionManager.class, OWNER_BEAN, MANAGER_PROPERTY);
    }

    private boolean hasDatabase() {
        return dataSources() > 0
                && ClassUtils.isPresent("org.springframework.jdbc.core.RowMapper", context.getClassLoader());
    }

    private int dataSources() {
        return OptionalBeans.count(context, DataSource.class.getName());
    }
}
