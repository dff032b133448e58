package io.lockonce.lock.jdbc;

import io.lockonce.test.server.DatabaseServer;
import java.net.URL;
import org.junit.jupiter.api.AutoClose;

class PostgresLockTest extends DatabaseContract {

    @AutoClose
    private static final DatabaseServer SERVER = DatabaseServer.postgres();

    private static final String URL = SERVER.newDatabase();

    @Override
    int port() {
        return SERVER.port();
    }

    @Override
    String url() {
        return URL;
    }

    @Override
    String setZone(String offset) {
        return "SET TIME ZONE '" + offset + "'";
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }
}
