package io.lockonce.test.server;

import java.io.File;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/**
 * A database server on a temporary directory, which skips writing through to disk. It runs the program that an
 * environment variable names, or an installed one, or else a Docker container. The caller supplies the JDBC driver.
 */
public final class DatabaseServer implements AutoCloseable {

    private static final boolean ROOT = "root".equals(System.getProperty("user.name"));

    private final int port = Loopback.freePort();
    private final TempDirectory files;
    private final Path directory;
    private final String scheme;
    private final String query;
    private final AtomicInteger databases = new AtomicInteger();
    private @Nullable Supplier<Runnable> launch;
    private @Nullable ChildProcess process;
    private Runnable stop = () -> {};

    private DatabaseServer(String scheme, String query) {
        this.scheme = scheme;
        this.query = query;
        files = new TempDirectory(scheme);
        directory = files.path();
        if (ROOT && scheme.equals("postgresql")) {
            UserPrincipalLookupService users = FileSystems.getDefault().getUserPrincipalLookupService();
            Io.unchecked(() -> Files.setOwner(directory, users.lookupPrincipalByName("nobody")));
        }
    }

    /** Starts PostgreSQL. {@code LOCKONCE_POSTGRES_SERVER} can name its {@code postgres} program. */
    public static DatabaseServer postgres() {
        DatabaseServer server = new DatabaseServer("postgresql", "user=postgres");
        server.stop = ChildProcess.find("postgres", "LOCKONCE_POSTGRES_SERVER")
                .or(DatabaseServer::debianPostgres)
                .map(server::runPostgres)
                .orElseGet(() -> Containers.start(
                        "postgres", "postgres:17", server.port, 5432, Map.of("POSTGRES_HOST_AUTH_METHOD", "trust")));
        return server.awaitConnection();
    }

    /**
     * Starts MariaDB, with any further command-line options, for the MariaDB driver. {@code LOCKONCE_MYSQL_SERVER} can
     * name another {@code mariadbd}, or MySQL's {@code mysqld}, which then needs MySQL's driver.
     */
    public static DatabaseServer mariaDb(String... options) {
        Optional<Path> program = ChildProcess.find("mariadbd", "LOCKONCE_MYSQL_SERVER")
                .or(() -> Optional.of(Path.of("/usr/sbin/mariadbd")).filter(Files::isExecutable));
        boolean mysql = program.filter(path -> path.endsWith("mysqld")).isPresent();
        DatabaseServer server = new DatabaseServer(
                mysql ? "mysql" : "mariadb", "user=root&sslMode=" + (mysql ? "DISABLED" : "disable"));
        server.stop = program.map(path -> server.runMySql(path, mysql, options))
                .orElseGet(() -> Containers.start(
                        "mariadbd",
                        "mariadb:11.4",
                        server.port,
                        3306,
                        Map.of("MARIADB_ALLOW_EMPTY_ROOT_PASSWORD", "1"),
                        options));
        return server.awaitConnection();
    }

    /** Returns the port, on {@link Loopback#HOST}. */
    public int port() {
        return port;
    }

    /** Creates an empty database, and returns its JDBC URL, which includes the user. */
    public String newDatabase() {
        String name = "test" + databases.incrementAndGet();
        try (Connection connection = DriverManager.getConnection(url(""));
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE DATABASE " + name);
            return url(name);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Crashes the server and starts it again, with its data. A container cannot be restarted. */
    public void restart() {
        Supplier<Runnable> again = Objects.requireNonNull(launch, "The server runs in a container");
        stop.run();
        stop = again.get();
        awaitConnection();
    }

    /** Freezes the server, and returns what lets it go on. A container cannot be frozen. */
    public Runnable pause() {
        ChildProcess server = Objects.requireNonNull(process, "The server runs in a container");
        server.pause();
        return server::resume;
    }

    @Override
    public void close() {
        stop.run();
        files.close();
    }

    private String url(String database) {
        return "jdbc:" + scheme + "://" + Loopback.HOST + ":" + port + "/" + database + "?" + query;
    }

    private DatabaseServer awaitConnection() {
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(SQLException.class)
                .untilAsserted(() -> DriverManager.getConnection(url("")).close());
        return this;
    }

    /** Debian keeps the server's programs off the PATH. */
    private static Optional<Path> debianPostgres() {
        return Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
                .flatMap(Stream::of)
                .map(version -> version.toPath().resolve("bin/postgres"))
                .filter(Files::isExecutable)
                .max(Comparator.naturalOrder());
    }

    private Runnable runPostgres(Path program) {
        // PostgreSQL refuses to run as root.
        String user = ROOT ? "setpriv --reuid=nobody" : "";
        String data = "--pgdata=" + directory;
        ChildProcess.run(
                command(user, program.resolveSibling("initdb"), "-U postgres -A trust -E UTF8 --no-locale -N", data));
        String options =
                "-h " + Loopback.HOST + " -p " + port + " -F -c unix_socket_directories= -c max_connections=400 -D";
        launch = () -> stopper(
                run(command(user, program, options, directory.toString()), "ready to accept"),
                command(user, program.resolveSibling("pg_ctl"), "stop -m immediate", data));
        return launch.get();
    }

    /** Killed outright, PostgreSQL would leave its shared memory behind. */
    private static Runnable stopper(ChildProcess process, List<String> stop) {
        return () -> {
            ChildProcess.run(stop);
            process.close();
        };
    }

    private Runnable runMySql(Path program, boolean mysql, String... extra) {
        String common = "--no-defaults" + (ROOT ? " --user=root" : "");
        String data = "--datadir=" + directory;
        if (mysql) {
            ChildProcess.run(command("", program, common + " --initialize-insecure", data));
        }
        List<String> command = command(
                "",
                program,
                common + " --bind-address=" + Loopback.HOST + " --port=" + port + " --socket=socket --pid-file=pid"
                        + " --innodb-flush-log-at-trx-commit=2"
                        + (mysql ? " --mysqlx=OFF --skip-log-bin" : " --skip-grant-tables --innodb-log-file-size=16M"),
                data);
        command.addAll(List.of(extra));
        launch = () -> run(command, "ready for connections")::close;
        return launch.get();
    }

    private ChildProcess run(List<String> command, String ready) {
        process = ChildProcess.start(command);
        return process.awaitOutput(ready);
    }

    private static List<String> command(String launcher, Path program, String options, String lastArgument) {
        List<String> command = new ArrayList<>(launcher.isEmpty() ? List.of() : List.of(launcher.split(" ")));
        command.add(program.toString());
        command.addAll(List.of(options.split(" ")));
        command.add(lastArgument);
        return command;
    }
}
