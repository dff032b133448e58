package io.lockonce.lock.jdbc;

import io.lockonce.test.server.Loopback;
import java.sql.SQLException;
import org.h2.tools.Server;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class H2LockTest extends DatabaseContract {

    private static final int PORT = Loopback.freePort();
    private static final String NAME = "mem:locks;DB_CLOSE_DELAY=-1";
    private static Server server;

    @BeforeAll
    static void startServer() {
        Pools.operator("jdbc:h2:" + NAME).execute("SELECT 1");
        try {
            server = Server.createTcpServer("-tcpPort", String.valueOf(PORT)).start();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @AfterAll
    static void stopServer() {
        server.stop();
    }

    @Override
    int port() {
        return PORT;
    }

    @Override
    String url() {
        return "jdbc:h2:tcp://" + Loopback.HOST + ":" + PORT + "/" + NAME;
    }

    @Override
    String setZone(String offset) {
        return "SET TIME ZONE '" + offset + "'";
    }

    @Override
    protected void restartServer() {
        stopServer();
        startServer();
    }
}
