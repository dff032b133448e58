package io.lockonce.samples.demo;

import io.lockonce.test.server.Loopback;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.h2.tools.Server;

/** An in-memory H2 database that other JVMs reach over loopback. */
final class Database implements AutoCloseable {

    private static final String NAME = "mem:demo";

    private final String password = UUID.randomUUID().toString();
    private final Connection connection;
    private final Server server;

    Database() throws SQLException {
        System.setProperty("h2.bindAddress", Loopback.HOST);
        connection = DriverManager.getConnection("jdbc:h2:" + NAME, "demo", password);
        server = Server.createTcpServer("-tcpPort", String.valueOf(Loopback.freePort()))
                .start();
    }

    /** Returns the arguments that point a Spring Boot application here. */
    List<String> settings() {
        return List.of(
                "--spring.datasource.url=jdbc:h2:tcp://" + Loopback.HOST + ":" + server.getPort() + "/" + NAME
                        + ";LOCK_TIMEOUT=30000",
                "--spring.datasource.username=demo",
                "--spring.datasource.password=" + password);
    }

    void update(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(sql);
        }
    }

    long number(String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            return rows.getLong(1);
        }
    }

    List<String> texts(String sql) throws SQLException {
        List<String> texts = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                texts.add(rows.getString(1));
            }
        }
        return texts;
    }

    @Override
    public void close() throws SQLException {
        server.stop();
        connection.close();
    }
}
