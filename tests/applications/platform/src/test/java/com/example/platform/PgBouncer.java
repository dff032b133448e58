package com.example.platform;

import com.example.fixtures.Teardown;
import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.Loopback;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** PgBouncer in transaction mode, in front of a PostgreSQL on this machine. */
final class PgBouncer {

    // Taking the server's connections in turn gives each transaction another session, as on a busy day.
    private static final String SETTINGS = """
            [databases]
            * = host=%1$s port=%2$d user=postgres
            [pgbouncer]
            listen_addr = %1$s
            listen_port = %3$d
            unix_socket_dir =
            auth_type = any
            pool_mode = transaction
            server_round_robin = 1
            ignore_startup_parameters = extra_float_digits
            """;

    private PgBouncer() {}

    /** Starts one that ends with the tests, and returns its port. */
    static int start(int serverPort) {
        int port = Loopback.freePort();
        List<String> command = new ArrayList<>(List.of(program()));
        if ("root".equals(System.getProperty("user.name"))) {
            command.add("--user=nobody");
        }
        command.add(write(SETTINGS.formatted(Loopback.HOST, serverPort, port)).toString());
        Teardown.atEnd(ChildProcess.start(command)).awaitOutput("process up");
        return port;
    }

    private static String program() {
        Path debian = Path.of("/usr/sbin/pgbouncer");
        return System.getenv()
                .getOrDefault("LOCKONCE_PGBOUNCER", Files.isExecutable(debian) ? debian.toString() : "pgbouncer");
    }

    private static Path write(String settings) {
        try {
            Path file = Files.createTempFile("pgbouncer", ".ini");
            file.toFile().deleteOnExit();
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
            return Files.writeString(file, settings);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
