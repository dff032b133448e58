package io.lockonce.samples.demo;

import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.Loopback;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** One running JVM of a sample. */
final class SampleJvm implements AutoCloseable {

    /** With no threads of its own, it leaves more of the cores to the samples. */
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .executor(Runnable::run)
            .build();

    private final int port = Loopback.freePort();
    private final ChildProcess process;

    /** Returns once it serves requests. */
    SampleJvm(Path samples, String sample, List<String> settings) {
        Path jar = samples.resolve(sample).resolve("target").resolve(sample + ".jar");
        String[] arguments = Stream.concat(settings.stream(), Stream.of("--server.port=" + port))
                .toArray(String[]::new);
        process = ChildProcess.java(jar, arguments).awaitOutput("process running for");
    }

    HttpResponse<byte[]> send(Post post) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://" + Loopback.HOST + ":" + port + post.path()))
                .timeout(Duration.ofMinutes(1))
                .POST(HttpRequest.BodyPublishers.ofString(post.body()));
        post.headers().forEach(request::header);
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
    }

    /** Ends it as {@code kill -9} does. */
    @Override
    public void close() {
        process.close();
    }
}
