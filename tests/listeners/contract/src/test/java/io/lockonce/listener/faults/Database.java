package io.lockonce.listener.faults;

import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.DatabaseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The PostgreSQL that holds the consumer's records and effects, and the driver's own connection to it. */
final class Database implements AutoCloseable {
    /** Nothing in the table of effects is unique, so an event that runs twice leaves two rows. */
    private static final String SCHEMA = """
            CREATE TABLE effect (n BIGSERIAL, id TEXT, value TEXT, at TIMESTAMPTZ DEFAULT clock_timestamp());
            CREATE TABLE orders (id VARCHAR(20) PRIMARY KEY, status VARCHAR(20) DEFAULT 'created');
            CREATE TABLE seen (id TEXT PRIMARY KEY)
            """;

    private final DatabaseServer server = DatabaseServer.postgres();
    private final String url = server.newDatabase();
    private final SingleConnectionDataSource connection = new SingleConnectionDataSource(url, true);
    final JdbcTemplate jdbc = new JdbcTemplate(connection);

    Database() {
        jdbc.execute(SCHEMA);
    }

    String url() {
        return url;
    }

    long count(String query, Object... arguments) {
        return jdbc.queryForObject(query, Long.class, arguments);
    }

    /** Ends the server with no checkpoint, leaves its port closed for this long, and starts it on the same data. */
    void crashFor(Duration outage) throws IOException, InterruptedException {
        Path data = Path.of(jdbc.queryForObject("SHOW data_directory", String.class));
        String pid = Files.readAllLines(data.resolve("postmaster.pid")).get(0);
        String commandLine = Files.readString(data.resolve("postmaster.opts"));
        ProcessHandle process = ProcessHandle.current()
                .children()
                .filter(child -> child.pid() == Long.parseLong(pid))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("PostgreSQL must be installed, not in a container"));
        ChildProcess.start(List.of("sh", "-c", "kill -QUIT " + process.pid()))
                .awaitSuccess()
                .close();
        process.onExit().join();
        Thread.sleep(outage.toMillis());
        String asOwner = "root".equals(System.getProperty("user.name")) ? "setpriv --reuid=nobody " : "";
        // The fixture finds this process by its data directory, and stops it in the end.
        ChildProcess.start(List.of("sh", "-c", "exec " + asOwner + commandLine)).awaitOutput("ready to accept");
        connection.resetConnection();
    }

    @Override
    public void close() {
        connection.destroy();
        server.close();
    }
}
