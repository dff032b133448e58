package io.lockonce.lock.spring.internal.transaction;

import java.sql.Connection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Words the setting that makes a pool's connections READ COMMITTED. Each pool has its own. */
final class IsolationSetting {

    static final String DYNAMIC = "com.baomidou.dynamic.datasource.DynamicRoutingDataSource";

    private static final String NUMBERED = ".default-transaction-isolation=2";

    /** Hikari is last. Its connections do not show their type, and dynamic-datasource uses it if it has no other. */
    static final List<Pool> POOLS = List.of(
            new Pool(
                    "com.alibaba.druid.pool.DruidDataSource",
                    "com.alibaba.druid.pool.DruidPooledConnection",
                    "druid" + NUMBERED),
            new Pool(
                    "org.apache.commons.dbcp2.BasicDataSource",
                    "org.apache.commons.dbcp2.DelegatingConnection",
                    "dbcp2" + NUMBERED),
            new Pool(
                    "org.apache.tomcat.jdbc.pool.DataSource",
                    "org.apache.tomcat.jdbc.pool.PooledConnection",
                    "tomcat" + NUMBERED),
            new Pool(
                    "com.zaxxer.hikari.HikariDataSource",
                    "com.zaxxer.hikari.pool.ProxyConnection",
                    "hikari.transaction-isolation=TRANSACTION_READ_COMMITTED"));

    record Pool(String sourceType, String connectionType, String setting) {}

    private IsolationSetting() {}

    /** Returns a phrase for a message. The source is null for a connection of dynamic-datasource's own transaction. */
    static String of(@Nullable Object source, Connection connection) {
        Pool pool = POOLS.stream()
                .filter(each -> Wrappers.typeBehind(source, each.sourceType()) != null
                        || Wrappers.typeBehind(connection, each.connectionType()) != null)
                .findFirst()
                .orElse(null);
        if (source == null || Wrappers.typeBehind(source, DYNAMIC) != null) {
            String setting = (pool == null ? POOLS.get(POOLS.size() - 1) : pool).setting();
            // dynamic-datasource has a name of its own for Hikari's setting.
            return "use READ COMMITTED with spring.datasource.dynamic."
                    + setting.replace("hikari.transaction-isolation", "hikari.transaction-isolation-name");
        }
        return pool == null
                ? "make READ COMMITTED the default isolation of the DataSource"
                : "use READ COMMITTED with spring.datasource." + pool.setting()
                        + " (or the same setting on a pool that you create yourself)";
    }
}
