package io.lockonce.test.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.jspecify.annotations.Nullable;

/** Three ZooKeeper servers, each in a JVM of its own and set up as a {@link ZooKeeperServer} is. */
public final class ZooKeeperEnsemble implements AutoCloseable {

    private final TempDirectory files = new TempDirectory("zookeeper");
    private final List<Member> members =
            IntStream.rangeClosed(1, 3).mapToObj(Member::new).toList();

    private ZooKeeperEnsemble() {}

    /** Starts them, and waits until they have a leader. */
    public static ZooKeeperEnsemble start() {
        ZooKeeperEnsemble ensemble = new ZooKeeperEnsemble();
        ensemble.members.forEach(Member::launch);
        ensemble.members.forEach(Member::awaitServing);
        return ensemble;
    }

    /** Returns the addresses in the form that ZooKeeper's clients take, with each port mapped. */
    public String connectString(IntUnaryOperator ports) {
        return members.stream()
                .map(member -> Loopback.HOST + ":" + ports.applyAsInt(member.port))
                .collect(Collectors.joining(","));
    }

    /** Kills the leader, and returns what starts it again, as a follower. */
    public Runnable killLeader() {
        Member leader = withMode("leader");
        leader.process().close();
        return () -> {
            leader.launch();
            members.forEach(Member::awaitServing);
        };
    }

    /** Freezes the leader or else a follower, and returns what lets it go on. */
    public Runnable pause(boolean leader) {
        ChildProcess process = withMode(leader ? "leader" : "follower").process();
        process.pause();
        return process::resume;
    }

    @Override
    public void close() {
        members.forEach(member -> member.process().close());
        files.close();
    }

    private Member withMode(String mode) {
        return members.stream()
                .filter(member -> member.status().contains("Mode: " + mode))
                .findFirst()
                .orElseThrow();
    }

    private final class Member {

        final int id;
        final int port = Loopback.freePort();
        final String peerAddress = Loopback.HOST + ":" + Loopback.freePort() + ":" + Loopback.freePort();
        private @Nullable ChildProcess process;

        Member(int id) {
            this.id = id;
        }

        ChildProcess process() {
            return Objects.requireNonNull(process);
        }

        void launch() {
            Path data = files.path().resolve(String.valueOf(id));
            Properties settings = new Properties();
            settings.putAll(ZooKeeperServer.SETTINGS);
            settings.setProperty("tickTime", String.valueOf(ZooKeeperServer.TICK_MILLIS));
            settings.setProperty("maxClientCnxns", String.valueOf(ZooKeeperServer.NO_CONNECTION_LIMIT));
            settings.setProperty("clientPort", String.valueOf(port));
            settings.setProperty("dataDir", data.toString());
            members.forEach(member -> settings.setProperty("server." + member.id, member.peerAddress));
            Path file = files.path().resolve(id + ".cfg");
            try (Writer out = Files.newBufferedWriter(file)) {
                settings.store(out, null);
                Files.writeString(Files.createDirectories(data).resolve("myid"), String.valueOf(id));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            process = ChildProcess.java(QuorumPeerMain.class, file.toString());
        }

        void awaitServing() {
            process().awaitUntil(() -> status().contains("Mode: "));
        }

        /** Returns the reply to {@code srvr}, or an empty string if the server does not answer. */
        String status() {
            try (Socket socket = new Socket(Loopback.address(), port)) {
                socket.setSoTimeout(5_000);
                socket.getOutputStream().write("srvr".getBytes(StandardCharsets.US_ASCII));
                return new String(socket.getInputStream().readAllBytes(), StandardCharsets.US_ASCII);
            } catch (IOException silent) {
                return "";
            }
        }
    }
}
