package io.lockonce.lock.spring.internal.backend;

import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.TableSetup;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.lock.jdbc.JdbcLockBackend;
import io.lockonce.lock.jdbc.JdbcTables;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.function.SingletonSupplier;

/** The backend {@code jdbc} and the {@link Fence}, on the application's {@code DataSource}. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(JdbcBackendConfiguration.Settings.class)
final class JdbcBackendConfiguration extends BackendProvider {

    private static final String SPRING_JDBC = "org.springframework.jdbc.core.RowMapper";
    private static final String HOW_TO_SET_UP =
            "For the database, add spring-boot-starter-jdbc and a DataSource, and set lockonce.lock.backend=jdbc.";

    private final Supplier<JdbcTables> tables;

    /** Made once, because that asks the database, and each annotation fails for itself. */
    private final Supplier<String> cure;

    JdbcBackendConfiguration(ConfigurableApplicationContext context, Settings settings) {
        super(context, "jdbc", HOW_TO_SET_UP, Trait.SUGGESTED);
        tables = () -> settings.tables(context);
        cure = SingletonSupplier.of(() -> JdbcCure.of(context, settings));
    }

    @Override
    protected @Nullable Supplier<LockBackend> factory(String prefix) {
        if (!hasBean(DataSource.class.getName()) || !hasClass(SPRING_JDBC)) {
            return null;
        }
        return () ->
                JdbcLockBackend.using(client(DataSource.class, "a LockBackend bean of your own"), tables.get(), prefix);
    }

    @Override
    protected String howToChoose() {
        return cure.get();
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = SPRING_JDBC)
    static final class Fencing {

        /** Lazy, so that an application with no data source, or with several, starts unless it asks for this. */
        @Bean(FenceCheck.FENCE)
        @Lazy
        @ConditionalOnMissingBean
        Fence lockonceFence(DataSource dataSource, Settings settings, ListableBeanFactory beans) {
            return Fence.using(dataSource, settings.tables(beans));
        }

        @Bean
        FenceCheck lockonceFenceCheck(ConfigurableListableBeanFactory beans) {
            return new FenceCheck(beans);
        }
    }

    /**
     * Locks in the application's database.
     *
     * @param initializeSchema When to create the lock and fence tables if they are missing.
     * @param schema Schema of the lock and fence tables, which on MySQL is a database. The connection's own if not set.
     * @param table Name of the lock table. A second table has this name with "_fence" added.
     * @param fenceTable Name of the table in which Fence keeps the highest tokens.
     */
    @ConfigurationProperties("lockonce.lock.jdbc")
    record Settings(
            @DefaultValue("embedded") SchemaMode initializeSchema,
            @Nullable String schema,
            @DefaultValue("lockonce_lock") String table,
            @DefaultValue("lockonce_fence") String fenceTable) {

        JdbcTables tables(ListableBeanFactory beans) {
            return JdbcTables.of(initializeSchema)
                    .schema(schema)
                    .lockTable(table)
                    .fenceTable(fenceTable)
                    .migratedBy(TableSetup.toolOf(beans));
        }
    }
}
