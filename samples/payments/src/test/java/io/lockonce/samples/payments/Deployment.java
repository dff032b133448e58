package io.lockonce.samples.payments;

import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.Loopback;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A database of its own, the provider's JVM, and one JVM of the application at a time. */
final class Deployment implements AutoCloseable {

    static final int UNITS_IN_STOCK = 1_000_000;

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final int providerPort = Loopback.freePort();
    private final int port = Loopback.freePort();
    private final SingleConnectionDataSource database;
    private final List<String> settings;
    private final ChildProcess provider;
    private ChildProcess application;

    Deployment(DatabaseServer postgres, boolean takesKeys) {
        database = new SingleConnectionDataSource(postgres.newDatabase(), true);
        new ResourceDatabasePopulator(new ClassPathResource("schema.sql")).execute(database);
        // These keys would stop a repeated step, and the audit is to show that Lockonce does.
        Stream.of("purchase", "booking", "shipment")
                .forEach(table -> jdbc().execute("alter table %1$s drop constraint %1$s_pkey".formatted(table)));
        provider = ChildProcess.java(Provider.class, String.valueOf(providerPort), String.valueOf(takesKeys));
        settings = List.of(
                "--server.port=" + port,
                "--spring.datasource.url=" + database.getUrl(),
                "--spring.datasource.hikari.maximum-pool-size=10",
                "--provider.url=" + uri(providerPort, ""),
                "--provider.takes-keys=" + takesKeys);
    }

    ChildProcess startApplication(List<String> moreSettings) {
        List<String> arguments = new ArrayList<>(settings);
        arguments.addAll(moreSettings);
        application = ChildProcess.java(FaultyApplication.class, arguments.toArray(String[]::new));
        provider.awaitOutput("Provider is ready");
        return application.awaitOutput(FaultyApplication.READY);
    }

    JdbcTemplate jdbc() {
        return new JdbcTemplate(database);
    }

    void stockUp(List<Order> orders) {
        orders.stream()
                .map(Order::product)
                .distinct()
                .forEach(product -> jdbc().update("insert into stock values (?, ?)", product, UNITS_IN_STOCK));
    }

    HttpResponse<String> pay(Order order) throws IOException, InterruptedException {
        return send(HttpRequest.newBuilder(uri(port, "/payments"))
                .header("Content-Type", "application/json")
                // A browser sends cookies even with no log-in, and the job that finishes its payment has none.
                .header("Cookie", "consent=yes")
                .POST(HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(order))));
    }

    Provider.Ledger ledger() throws IOException, InterruptedException {
        String json = send(HttpRequest.newBuilder(uri(providerPort, "/ledger"))).body();
        return JsonMapper.shared().readValue(json, Provider.Ledger.class);
    }

    JsonNode unknownOutcomes() throws IOException, InterruptedException {
        return JsonMapper.shared().readTree(actuator("idempotency/unknown")).required("calls");
    }

    boolean isCompleted(Order order) throws IOException, InterruptedException {
        return actuator("idempotency?name=pay&key=" + order.number()).contains("\"COMPLETED\"");
    }

    String actuator(String endpoint) throws IOException, InterruptedException {
        return send(HttpRequest.newBuilder(uri(port, "/actuator/" + endpoint))).body();
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return HTTP.send(request.timeout(Duration.ofMinutes(2)).build(), HttpResponse.BodyHandlers.ofString());
    }

    private static URI uri(int port, String path) {
        return URI.create("http://" + Loopback.HOST + ":" + port + path);
    }

    @Override
    public void close() {
        if (application != null) {
            application.close();
        }
        provider.close();
        database.destroy();
    }
}
