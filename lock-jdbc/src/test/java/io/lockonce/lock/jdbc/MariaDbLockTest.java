package io.lockonce.lock.jdbc;

import io.lockonce.test.server.DatabaseServer;
import java.net.URL;
import org.junit.jupiter.api.AutoClose;

class MariaDbLockTest extends DatabaseContract {

    @AutoClose
    private static final DatabaseServer SERVER = DatabaseServer.mariaDb();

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
        return "SET time_zone = '" + offset + "'";
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }
}
