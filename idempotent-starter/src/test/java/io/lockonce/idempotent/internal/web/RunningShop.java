package io.lockonce.idempotent.internal.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.test.server.Loopback;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpHeaders;

/** A {@link Shop} on a real server, and its client. */
final class RunningShop implements AutoCloseable {

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ConfigurableApplicationContext context;

    RunningShop(List<Class<?>> more, String... settings) {
        context = new SpringApplicationBuilder(Shop.class)
                .sources(more.toArray(Class<?>[]::new))
                .properties("server.port=0", "server.address=" + Loopback.HOST, "spring.application.name=shop")
                .properties("lockonce.lock.backend=local", "lockonce.idempotent.token.endpoint=/tokens")
                .properties(settings)
                .run();
    }

    static String basic(String user) {
        return "Basic " + HttpHeaders.encodeBasicAuth(user, "any", UTF_8);
    }

    /** Sends JSON unless the headers, given as names and values, name another type. A null body means a GET. */
    HttpResponse<String> send(String path, String body, String... headers) {
        String port = context.getEnvironment().getProperty("local.server.port");
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://" + Loopback.HOST + ":" + port + path));
        if (body != null) {
            request.POST(HttpRequest.BodyPublishers.ofString(body));
        }
        if (!List.of(headers).contains("Content-Type")) {
            request.header("Content-Type", "application/json");
        }
        for (int i = 0; i < headers.length; i += 2) {
            request.header(headers[i], headers[i + 1]);
        }
        // One character for each byte, so that equal text means equal bytes.
        return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString(StandardCharsets.ISO_8859_1))
                .join();
    }

    @Override
    public void close() {
        context.close();
    }
}
