package io.lockonce.test.server;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/**
 * One etcd server or several, which do not sync to disk. It needs the program {@code etcd}, or {@code
 * LOCKONCE_ETCD_SERVER} to name it, and does not run in Docker.
 */
public final class EtcdCluster implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final TempDirectory files = new TempDirectory("etcd");
    private final List<String> flags;
    private final String scheme;
    private final List<Member> members;

    private EtcdCluster(int size, List<String> flags) {
        this.flags = flags;
        scheme = flags.stream().anyMatch(flag -> flag.startsWith("--cert-file=")) ? "https" : "http";
        members = IntStream.range(0, size).mapToObj(Member::new).toList();
    }

    /** Starts the members with any further flags, and waits until they have a leader. A certificate turns TLS on. */
    public static EtcdCluster start(int size, String... flags) {
        EtcdCluster cluster = new EtcdCluster(size, List.of(flags));
        cluster.launchAll();
        return cluster;
    }

    /** Returns the members' URLs for clients, with each port mapped. */
    public List<String> endpoints(IntUnaryOperator ports) {
        return members.stream()
                .map(member -> url(scheme, ports.applyAsInt(member.port)))
                .toList();
    }

    /** Kills every member, and starts it again with its data. */
    public void restart() {
        members.forEach(member -> member.process().close());
        launchAll();
    }

    /** Kills the leader, and returns what starts it again. */
    public Runnable killLeader() {
        Member leader = member(true);
        leader.process().close();
        return () -> {
            leader.launch();
            members.forEach(Member::awaitHealthy);
        };
    }

    /** Freezes the leader or else a follower, and returns what lets it go on. */
    public Runnable pause(boolean leader) {
        ChildProcess process = member(leader).process();
        process.pause();
        return process::resume;
    }

    /** Returns the members' URLs, starting with that of the member which {@link #pause} would pick. */
    public List<String> endpointsStartingWith(boolean leader) {
        List<String> endpoints = new ArrayList<>(endpoints(port -> port));
        Collections.rotate(endpoints, -members.indexOf(member(leader)));
        return endpoints;
    }

    /** Returns the sum of the members' Prometheus series whose lines start with this text. */
    public double metric(String start) {
        return members.stream().mapToDouble(member -> member.metric(start)).sum();
    }

    @Override
    public void close() {
        members.forEach(member -> member.process().close());
        files.close();
    }

    private void launchAll() {
        members.forEach(Member::launch);
        members.forEach(Member::awaitHealthy);
    }

    private Member member(boolean leader) {
        members.forEach(Member::awaitHealthy);
        return Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .until(
                        () -> members.stream()
                                .filter(member -> (member.metric("etcd_server_is_leader ") > 0) == leader)
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
    }

    private static String url(String scheme, int port) {
        return scheme + "://" + Loopback.HOST + ":" + port;
    }

    private final class Member {

        final String name;
        final int port = Loopback.freePort();
        final String peerUrl = url("http", Loopback.freePort());
        final String metricsUrl = url("http", Loopback.freePort());
        private @Nullable ChildProcess process;

        Member(int number) {
            name = "member-" + number;
        }

        ChildProcess process() {
            return Objects.requireNonNull(process);
        }

        void launch() {
            Path program = ChildProcess.find("etcd", "LOCKONCE_ETCD_SERVER")
                    .orElseThrow(() -> new IllegalStateException("etcd is not on the PATH. Install it."));
            List<String> command = new ArrayList<>(List.of(
                    program.toString(),
                    "--name=" + name,
                    "--data-dir=" + files.path().resolve(name),
                    "--listen-client-urls=" + url(scheme, port),
                    "--advertise-client-urls=" + url(scheme, port),
                    "--listen-peer-urls=" + peerUrl,
                    "--initial-advertise-peer-urls=" + peerUrl,
                    "--listen-metrics-urls=" + metricsUrl,
                    "--initial-cluster="
                            + members.stream()
                                    .map(member -> member.name + "=" + member.peerUrl)
                                    .collect(Collectors.joining(",")),
                    "--unsafe-no-fsync"));
            command.addAll(flags);
            process = ChildProcess.start(command);
        }

        void awaitHealthy() {
            process().awaitUntil(() -> get("/health").contains("\"health\":\"true\""));
        }

        double metric(String start) {
            return get("/metrics")
                    .lines()
                    .filter(line -> line.startsWith(start))
                    .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                    .sum();
        }

        /** Returns an empty string if the member does not answer. */
        private String get(String path) {
            HttpRequest request = HttpRequest.newBuilder(URI.create(metricsUrl + path))
                    .timeout(Duration.ofSeconds(3))
                    .build();
            return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                    .handle((reply, failure) -> failure == null ? reply.body() : "")
                    .join();
        }
    }
}
