package io.lockonce.faults;

import io.lockonce.test.server.DatabaseServer;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A PostgreSQL server for the locks alone, so that its faults leave the guarded data in reach. */
final class JdbcServers implements Servers {

    private final DatabaseServer server = DatabaseServer.postgres();
    private final String url = server.newDatabase();
    private final JdbcClient operator = JdbcClient.create(new DriverManagerDataSource(url));

    @Override
    public String address() {
        return url;
    }

    @Override
    public List<InjectableFault> faults() {
        return List.of(
                new InjectableFault("server paused", random -> server.pause()),
                new InjectableFault("server crashed", random -> {
                    server.restart();
                    return () -> {};
                }));
    }

    /** A row that has lapsed keeps nobody out, and is purged within a minute. */
    @Override
    public List<String> locks() {
        return operator.sql("SELECT owner_id FROM lockonce_lock WHERE expires_at > EXTRACT(EPOCH FROM now()) * 1000")
                .query(String.class)
                .list();
    }

    @Override
    public long size() {
        return operator.sql("SELECT COUNT(*) FROM lockonce_lock")
                .query(Long.class)
                .single();
    }

    @Override
    public void close() {
        server.close();
    }
}
