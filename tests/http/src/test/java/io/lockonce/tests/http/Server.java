package io.lockonce.tests.http;

import io.lockonce.test.server.Loopback;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** An application on a real server, under the context path /shop, and its client. */
record Server(ConfigurableApplicationContext context) implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @EnableAutoConfiguration
    static class Base {}

    static Server start(WebApplicationType type, Class<?>... controllers) {
        return new Server(new SpringApplicationBuilder(Base.class)
                .sources(controllers)
                .web(type)
                .properties("server.port=0", "server.address=" + Loopback.HOST, "spring.application.name=shop")
                .properties("server.servlet.context-path=/shop", "spring.webflux.base-path=/shop")
                .properties("shop.api=/api")
                .properties("lockonce.idempotent.store=local", "lockonce.idempotent.http.anonymous=true")
                .properties("lockonce.idempotent.http.paths=/api/**,/shops/eu/**,/refunds,/returns/")
                .properties("lockonce.idempotent.http.exclude=/api/search,/api/orders/draft/pay")
                .run());
    }

    HttpResponse<String> send(String method, String path, String... keys) {
        return sendJson(method, path, "", keys);
    }

    HttpResponse<String> sendJson(String method, String path, String body, String... keys) {
        String port = context.getEnvironment().getProperty("local.server.port");
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://" + Loopback.HOST + ":" + port + "/shop" + path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        for (String key : keys) {
            request.header("Idempotency-Key", key);
        }
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    @Override
    public void close() {
        context.close();
    }
}
