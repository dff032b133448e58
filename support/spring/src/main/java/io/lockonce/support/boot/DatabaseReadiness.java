package io.lockonce.support.boot;

import io.lockonce.support.SetupException;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.ClassUtils;

/**
 * What must hold before a store is opened in the application's database. The lock starter imports this class, so that
 * Spring Boot notes the database's initializers on its bean definition. The bean itself is lazy and never needed.
 */
@Lazy
@DependsOnDatabaseInitialization
public final class DatabaseReadiness {

    private static final String SPRINGS_ROUTER = "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource";
    private static final String DYNAMIC_ROUTER = "com.baomidou.dynamic.datasource.ds.AbstractRoutingDataSource";

    DatabaseReadiness() {}

    /** Returns when the migrations have run, or throws a {@link SetupException} if the data source cannot serve. */
    public static void require(DataSource source, ConfigurableListableBeanFactory beans) {
        requireDefaultRoute(source);
        runMigrations(beans);
    }

    /**
     * Runs Flyway, Liquibase and SQL scripts if they have not run, since they may create Lockonce's tables. One that
     * is running is skipped, so that a migration can itself take a lock.
     */
    private static void runMigrations(ConfigurableListableBeanFactory beans) {
        String[] migrations =
                beans.getBeanDefinition(DatabaseReadiness.class.getName()).getDependsOn();
        for (String name : migrations == null ? new String[0] : migrations) {
            if (!beans.isCurrentlyInCreation(name)) {
                beans.getBean(name);
            }
        }
    }

    /** Refuses a routing data source that has no database for Lockonce's own threads, which choose no route. */
    public static void requireDefaultRoute(DataSource source) {
        if (!isOrWraps(source, SPRINGS_ROUTER)) {
            return;
        }
        // Asked about any other class, a router looks for its target, and opens no connection. It is asked on this
        // thread, because the application's code in it may need a lock that start-up holds.
        if (!answers(source, Void.class, false)) {
            throw new SetupException(
                    "The routing DataSource has no target for a thread that has chosen none, such as Lockonce's own.",
                    "Call setDefaultTargetDataSource on it, with a database that has Lockonce's tables.");
        }
    }

    /** Tells whether each thread can choose its own database, with Spring's router or dynamic-datasource's. */
    public static boolean isRouter(DataSource source) {
        return isOrWraps(source, SPRINGS_ROUTER) || isOrWraps(source, DYNAMIC_ROUTER);
    }

    private static boolean isOrWraps(DataSource source, String type) {
        ClassLoader loader = DatabaseReadiness.class.getClassLoader();
        return ClassUtils.isPresent(type, loader) && answers(source, ClassUtils.resolveClassName(type, loader), true);
    }

    private static boolean answers(DataSource source, Class<?> wrapped, boolean expected) {
        try {
            return source.isWrapperFor(wrapped) == expected;
        } catch (SQLException fromThePool) {
            return !expected;
        } catch (RuntimeException noTarget) {
            return false;
        }
    }
}
