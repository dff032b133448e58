package io.lockonce.databases;

import io.lockonce.test.server.DatabaseServer;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.function.SingletonSupplier;

/** The databases of this module's tests. Each server starts at its first use, and all test classes share it. */
enum Server {
    POSTGRES,
    MARIADB,
    H2;

    private static final Supplier<DatabaseServer> POSTGRES_SERVER = shared(DatabaseServer::postgres);
    private static final Supplier<DatabaseServer> MARIADB_SERVER = shared(DatabaseServer::mariaDb);

    /** Creates an empty database, and returns its URL. */
    String newDatabase() {
        return switch (this) {
            case POSTGRES -> POSTGRES_SERVER.get().newDatabase();
            case MARIADB -> MARIADB_SERVER.get().newDatabase();
            case H2 -> "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
        };
    }

    /** Returns access to a database from outside any application. */
    static JdbcTemplate operator(String url) {
        return new JdbcTemplate(new DriverManagerDataSource(url));
    }

    /** Returns the URL of the same MariaDB database for MySQL's driver. */
    static String forMySqlDriver(String url) {
        return url.replace("jdbc:mariadb:", "jdbc:mysql:").replace("sslMode=disable", "sslMode=DISABLED");
    }

    private static Supplier<DatabaseServer> shared(Supplier<DatabaseServer> start) {
        return SingletonSupplier.of(() -> {
            DatabaseServer server = start.get();
            Shutdown.STARTED.add(server);
            return server;
        });
    }

    /** Stops the servers after the last test class. */
    static final class Shutdown implements BeforeAllCallback {

        private static final List<DatabaseServer> STARTED = new CopyOnWriteArrayList<>();

        @Override
        public void beforeAll(ExtensionContext context) {
            AutoCloseable stop = () -> STARTED.forEach(DatabaseServer::close);
            context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).put(Shutdown.class, stop);
        }
    }
}
