package io.lockonce.databases;

import io.lockonce.test.server.DatabaseServer;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;

/** The databases of this module's tests. Each server starts at its first use, and lasts as long as the JVM. */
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

    /** Returns the URL of the same MariaDB database for MySQL's driver. */
    static String forMySqlDriver(String url) {
        return url.replace("jdbc:mariadb:", "jdbc:mysql:").replace("sslMode=disable", "sslMode=DISABLED");
    }

    private static Supplier<DatabaseServer> shared(Supplier<DatabaseServer> start) {
        return SingletonSupplier.of(() -> {
            DatabaseServer server = start.get();
            Runtime.getRuntime().addShutdownHook(new Thread(server::close));
            return server;
        });
    }
}
