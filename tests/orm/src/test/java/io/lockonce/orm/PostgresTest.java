package io.lockonce.orm;

import io.lockonce.test.server.DatabaseServer;
import org.junit.jupiter.api.AutoClose;

class PostgresTest extends OrmContract {
    @AutoClose
    private final DatabaseServer server = DatabaseServer.postgres();

    @Override
    String newDatabase() {
        return server.newDatabase();
    }
}
