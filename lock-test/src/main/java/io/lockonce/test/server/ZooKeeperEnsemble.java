package io.lockonce.test.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingCluster;
import org.awaitility.Awaitility;

/** Three ZooKeeper servers in this JVM, each set up as a {@link ZooKeeperServer} is. */
public final class ZooKeeperEnsemble implements AutoCloseable {

    private final List<InstanceSpec> servers =
            Stream.generate(ZooKeeperServer::newSpec).limit(3).toList();
    private final TestingCluster cluster = new TestingCluster(servers);

    private ZooKeeperEnsemble() {}

    /** Starts them, and waits until they have a leader. */
    public static ZooKeeperEnsemble start() {
        ZooKeeperEnsemble ensemble = new ZooKeeperEnsemble();
        try {
            ensemble.cluster.start();
        } catch (Exception e) {
            throw new IllegalStateException("The ZooKeeper ensemble did not start", e);
        }
        ensemble.servers.forEach(ZooKeeperEnsemble::awaitServing);
        return ensemble;
    }

    /** Returns the addresses in the form that ZooKeeper's clients take, with each port mapped. */
    public String connectString(IntUnaryOperator ports) {
        return servers.stream()
                .map(server -> Loopback.HOST + ":" + ports.applyAsInt(server.getPort()))
                .collect(Collectors.joining(","));
    }

    /** Kills the leader, and returns what starts it again, as a follower. */
    public Runnable killLeader() {
        InstanceSpec leader = servers.stream()
                .filter(server -> status(server).contains("Mode: leader"))
                .findFirst()
                .orElseThrow();
        try {
            cluster.killServer(leader);
        } catch (Exception e) {
            throw new IllegalStateException("The ZooKeeper leader did not stop", e);
        }
        return () -> restart(leader);
    }

    @Override
    public void close() {
        try {
            cluster.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void restart(InstanceSpec server) {
        try {
            cluster.restartServer(server);
        } catch (Exception e) {
            throw new IllegalStateException("ZooKeeper did not restart on port " + server.getPort(), e);
        }
        servers.forEach(ZooKeeperEnsemble::awaitServing);
    }

    private static void awaitServing(InstanceSpec server) {
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .ignoreException(UncheckedIOException.class)
                .until(() -> status(server).contains("Mode: "));
    }

    private static String status(InstanceSpec server) {
        try (Socket socket = new Socket(Loopback.address(), server.getPort())) {
            socket.setSoTimeout(5_000);
            socket.getOutputStream().write("srvr".getBytes(StandardCharsets.US_ASCII));
            return new String(socket.getInputStream().readAllBytes(), StandardCharsets.US_ASCII);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
