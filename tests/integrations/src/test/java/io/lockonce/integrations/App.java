package io.lockonce.integrations;

import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.test.server.Loopback;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One running application, which stands for one JVM. Unless it is given a database, it has an H2 one of its own. */
final class App implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final ConfigurableApplicationContext context;

    private App(ConfigurableApplicationContext context) {
        this.context = context;
    }

    static Builder of(Class<?>... beans) {
        return new Builder(beans);
    }

    static String newH2() {
        return "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    IdempotencyTemplate template() {
        return bean(IdempotencyTemplate.class);
    }

    Effects effects() {
        return bean(Effects.class);
    }

    TransactionTemplate transaction() {
        return new TransactionTemplate(bean(PlatformTransactionManager.class));
    }

    /** Sends JSON, unless the headers, given as names and values, name another type. */
    HttpResponse<String> post(String path, String body, String... headers) {
        String port = context.getEnvironment().getProperty("local.server.port");
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://" + Loopback.HOST + ":" + port + path))
                .timeout(Background.PATIENCE)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body));
        for (int i = 0; i < headers.length; i += 2) {
            request.setHeader(headers[i], headers[i + 1]);
        }
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    @Override
    public void close() {
        context.close();
    }

    @EnableAutoConfiguration
    static class Base {}

    static final class Builder {

        private final List<Class<?>> beans;
        private final List<Library> libraries = new ArrayList<>(List.of(Library.CORE, Library.JDBC));
        private final List<String> settings = new ArrayList<>(List.of(
                "spring.application.name=shop",
                "spring.datasource.url=" + newH2(),
                "spring.datasource.hikari.minimum-idle=1",
                "server.address=" + Loopback.HOST,
                "server.port=0",
                "server.shutdown=immediate",
                "lockonce.idempotent.jdbc.initialize-schema=always"));

        private Builder(Class<?>... beans) {
            this.beans = List.of(beans);
        }

        Builder with(Library... more) {
            libraries.addAll(List.of(more));
            return this;
        }

        /** Adds settings, as {@code name=value}. The last one of a name wins. */
        Builder set(String... more) {
            settings.addAll(List.of(more));
            return this;
        }

        Builder database(String url) {
            return set("spring.datasource.url=" + url);
        }

        /** Keeps the records in the Redis on this port. */
        Builder redis(int port) {
            return with(Library.REDIS)
                    .set("spring.data.redis.host=" + Loopback.HOST, "spring.data.redis.port=" + port)
                    .set("lockonce.idempotent.store=redis");
        }

        /** Sets up listener containers that never start, so that a test can call the listeners itself. */
        Builder kafkaWithoutBroker() {
            return with(Library.KAFKA)
                    .set("spring.kafka.bootstrap-servers=" + Loopback.HOST + ":" + Loopback.freePort())
                    .set("spring.kafka.listener.auto-startup=false", "spring.kafka.consumer.group-id=billing");
        }

        App start() {
            SpringApplicationBuilder application = new SpringApplicationBuilder(beans.toArray(Class<?>[]::new))
                    .sources(Effects.class, Base.class)
                    .web(webType())
                    .bannerMode(Banner.Mode.OFF)
                    .logStartupInfo(false)
                    .registerShutdownHook(false)
                    .properties(settings.toArray(String[]::new))
                    .properties("spring.autoconfigure.exclude=" + Library.autoConfigurationsOutside(libraries));
            // Boot sets up the JVM's logging at each start, which two threads cannot do at once.
            synchronized (App.class) {
                return new App(application.run());
            }
        }

        private WebApplicationType webType() {
            if (libraries.contains(Library.MVC)) {
                return WebApplicationType.SERVLET;
            }
            return libraries.contains(Library.WEBFLUX) ? WebApplicationType.REACTIVE : WebApplicationType.NONE;
        }
    }
}
