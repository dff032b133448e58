package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.Loopback;
import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.springframework.boot.SpringApplication;

/** A running {@link Shop}, on this build or on the release. */
final class Node implements AutoCloseable {

    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private final int port;
    private final Runnable stop;

    private Node(int port, Runnable stop) {
        this.port = port;
        this.stop = stop;
    }

    /** Starts this build, in this JVM. */
    static Node current(Map<String, String> settings) {
        int port = Loopback.freePort();
        return new Node(port, SpringApplication.run(Shop.class, arguments("current", port, settings))::close);
    }

    /** Starts this build in another JVM. Closing it is a crash. */
    static Node currentApart(Map<String, String> settings) {
        int port = Loopback.freePort();
        ChildProcess process = ChildProcess.java(Shop.class, arguments("apart", port, settings));
        return new Node(port, process.awaitOutput("Started Shop")::close);
    }

    /** Starts the release in another JVM. Closing it is a crash. */
    static Node release(Map<String, String> settings) {
        int port = Loopback.freePort();
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                Jars.releaseClassPath().stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator)),
                Shop.class.getName()));
        command.addAll(List.of(arguments("release", port, settings)));
        ChildProcess process = ChildProcess.start(command).awaitOutput("Started Shop");
        Node node = new Node(port, () -> {
            System.out.println(process.output());
            process.close();
        });
        // Otherwise every check would compare this build with itself.
        assertThat(node.send(Request.to("/origin")).body().lines())
                .hasSize(2)
                .allSatisfy(jar -> assertThat(Path.of(URI.create(jar))).isIn(Jars.release()));
        return node;
    }

    private static String[] arguments(String name, int port, Map<String, String> settings) {
        Map<String, String> all = new LinkedHashMap<>(Map.of(
                "shop.node", name,
                "server.address", Loopback.HOST,
                "server.port", String.valueOf(port),
                "spring.application.name", "shop",
                "spring.main.banner-mode", "off",
                "lockonce.lock.backend", "redis",
                "lockonce.lock.host", name,
                "lockonce.idempotent.wait-time", "300ms",
                "lockonce.idempotent.max-result-size", "2KB"));
        all.putAll(settings);
        return all.entrySet().stream().map(setting -> "--" + setting).toArray(String[]::new);
    }

    Answer send(Request request) {
        return sendAsync(request).join();
    }

    CompletableFuture<Answer> sendAsync(Request request) {
        return exchange(request).thenApply(Answer::of);
    }

    CompletableFuture<HttpResponse<byte[]>> exchange(Request request) {
        HttpRequest.Builder http = HttpRequest.newBuilder(
                        URI.create("http://" + Loopback.HOST + ":" + port + request.target()))
                .timeout(Duration.ofMinutes(1))
                .POST(HttpRequest.BodyPublishers.ofString(request.body()));
        request.headers().forEach(http::header);
        return HTTP.sendAsync(http.build(), HttpResponse.BodyHandlers.ofByteArray());
    }

    /** Sends the request, and returns once its work has begun. The work goes on until {@link #resume}. */
    CompletableFuture<Answer> begin(Request request) {
        long before = runs();
        send(Request.to("/work/pause-next"));
        CompletableFuture<Answer> answer = sendAsync(request);
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(() -> answer.isDone() || runs() > before);
        assertThat(answer).as("the paused %s", request).isNotDone();
        return answer;
    }

    void resume() {
        send(Request.to("/work/resume"));
    }

    /** Returns how often any guarded method has run here. */
    long runs() {
        return send(Request.to("/work/runs")).number();
    }

    /** Issues a token to the caller of the request. */
    String issueToken(String operation, Request use) {
        return send(new Request("/tokens/" + operation, Map.of(), use.headers(), ""))
                .succeeded()
                .body();
    }

    @Override
    public void close() {
        stop.run();
    }
}
