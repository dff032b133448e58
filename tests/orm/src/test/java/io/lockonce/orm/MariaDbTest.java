package io.lockonce.orm;

import io.lockonce.test.server.DatabaseServer;
import org.junit.jupiter.api.AutoClose;

class MariaDbTest extends OrmContract {
    @AutoClose
    private final DatabaseServer server = DatabaseServer.mariaDb();

    @Override
    String newDatabase() {
        return server.newDatabase();
    }
}
