package io.lockonce.test.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;

/**
 * A standalone ZooKeeper server in this JVM, which grants sessions from one second to ten minutes. It needs {@code
 * curator-test} on the class path, and turns fsync off for every ZooKeeper server in the JVM.
 */
public final class ZooKeeperServer implements AutoCloseable {

    static final int TICK_MILLIS = 100;
    static final int NO_CONNECTION_LIMIT = 0;
    static final Map<String, Object> SETTINGS = Map.of(
            "clientPortAddress", Loopback.HOST,
            "admin.enableServer", "false",
            "forceSync", "no",
            "initLimit", "200",
            "syncLimit", "100",
            "minSessionTimeout", "1000",
            "maxSessionTimeout", "600000");

    private final TestingServer server;

    private ZooKeeperServer(TestingServer server) {
        this.server = server;
    }

    /** Starts a server on a temporary directory, and waits until it accepts connections. */
    public static ZooKeeperServer start() {
        InstanceSpec spec = newSpec();
        try {
            return new ZooKeeperServer(new TestingServer(spec, true));
        } catch (Exception e) {
            throw new IllegalStateException("ZooKeeper did not start on port " + spec.getPort(), e);
        }
    }

    /** Returns the port, on {@link Loopback#HOST}. */
    public int port() {
        return server.getPort();
    }

    /** Returns the address in the form that ZooKeeper's clients take. */
    public String connectString() {
        return Loopback.HOST + ":" + port();
    }

    /** Stops the server and starts it on the same port, with the nodes and sessions that it had. */
    public void restart() {
        try {
            server.restart();
        } catch (Exception e) {
            throw new IllegalStateException("ZooKeeper did not restart on port " + port(), e);
        }
    }

    /** Stops the server and deletes its directory. */
    @Override
    public void close() {
        try {
            server.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static InstanceSpec newSpec() {
        return new InstanceSpec(
                null,
                Loopback.freePort(),
                Loopback.freePort(),
                Loopback.freePort(),
                true,
                -1,
                TICK_MILLIS,
                NO_CONNECTION_LIMIT,
                SETTINGS,
                Loopback.HOST);
    }
}
