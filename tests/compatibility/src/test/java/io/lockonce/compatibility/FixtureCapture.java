package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.compatibility.Fixture.Entry;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes the fixtures, by copying what the release stores. Run {@code scripts/compatibility capture}. */
class FixtureCapture {

    @BeforeAll
    static void schemas() throws IOException {
        List<URL> jars = new ArrayList<>();
        for (Path jar : Jars.release()) {
            jars.add(jar.toUri().toURL());
        }
        try (URLClassLoader release = new URLClassLoader(jars.toArray(URL[]::new), null)) {
            for (String dialect : List.of("postgresql", "mysql")) {
                List<String> scripts = new ArrayList<>();
                for (String script : List.of("idempotent/schema", "lock/jdbc/schema", "lock/jdbc/fence-schema")) {
                    try (InputStream in =
                            release.getResourceAsStream("io/lockonce/" + script + "-" + dialect + ".sql")) {
                        scripts.add(new String(in.readAllBytes(), StandardCharsets.UTF_8));
                    }
                }
                Files.writeString(Fixture.DIRECTORY.resolve("schema-" + dialect + ".sql"), String.join("\n", scripts));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "jdbc"})
    void records(String storeName) {
        try (Servers servers = Servers.withPostgres()) {
            Store store = servers.store(storeName);
            Node release = servers.startRelease(recordSettings(storeName, "1h"));
            Map<String, Fixture> fixtures = new LinkedHashMap<>();
            for (RecordCase each : RecordCases.all()) {
                List<Entry> before = store.entries();
                String token = each.tokenFor() == null ? null : release.issueToken(each.tokenFor(), each.first());
                Request first = each.first().token(token);
                Answer answer = null;
                switch (each.state()) {
                    case COMPLETED -> answer = release.send(first).succeeded();
                    case RUNNING -> release.begin(first);
                    case LAPSED -> crash(servers.startRelease(recordSettings(storeName, "1s")), first, release);
                    case NOT_CALLED -> {}
                }
                List<Entry> added = store.entries().stream()
                        .filter(entry -> before.stream().noneMatch(old -> id(old).equals(id(entry))))
                        .toList();
                assertThat(added).as(each.name()).isNotEmpty();
                Fixture fixture = new Fixture(System.currentTimeMillis(), token, answer, added);
                fixtures.put(each.name(), fixture);
                each.check(release, fixture);
            }
            Fixture.write("records-" + storeName, fixtures);
        }
    }

    @Test
    void locksAndTheFence() {
        try (Servers servers = Servers.withPostgres()) {
            Node release = servers.startRelease(Map.of("lockonce.lock.lease-time", "1h"));
            for (String backend : List.of("redis", "zookeeper", "jdbc")) {
                Map<String, Fixture> fixtures = new LinkedHashMap<>();
                LockCase.on(backend)
                        .forEach(each -> fixtures.put(each.name(), hold(each, release, servers.store(backend))));
                Fixture.write("locks-" + backend, fixtures);
            }

            Answer token = release.send(Request.lock("redis", "account:7", "exclusive"));
            release.send(Request.to("/fence").with("key", "account:7").with("token", token.number()))
                    .succeeded();
            List<Entry> rows = servers.store("jdbc").entries().stream()
                    .filter(entry -> entry.name().equals("lockonce_fence"))
                    .toList();
            Fixture.write("fence", Map.of("account:7", new Fixture(System.currentTimeMillis(), null, token, rows)));
        }
    }

    /** The fixture's answer is the last holder's token. */
    private static Fixture hold(LockCase each, Node release, Store store) {
        store.entries().forEach(store::remove);
        List<CompletableFuture<Answer>> holders =
                each.held().stream().map(release::begin).toList();
        long now = System.currentTimeMillis();
        List<Entry> entries = store.entries();
        release.resume();
        List<Answer> tokens = holders.stream().map(CompletableFuture::join).toList();
        return new Fixture(now, null, tokens.get(tokens.size() - 1).succeeded(), entries);
    }

    private static void crash(Node doomed, Request call, Node survivor) {
        doomed.begin(call);
        doomed.close();
        Request lookUp = Request.to("/operator/look-up")
                .with("name", call.path().replace("/service/", ""))
                .with("key", call.query().get("key"));
        await().until(() -> survivor.send(lookUp).body().equals("OUTCOME_UNKNOWN"));
    }

    private static Map<String, String> recordSettings(String store, String lease) {
        return Map.of("lockonce.idempotent.store", store, "lockonce.idempotent.lease-time", lease);
    }

    private static String id(Entry record) {
        return record.fields().getOrDefault("id", record.name());
    }
}
