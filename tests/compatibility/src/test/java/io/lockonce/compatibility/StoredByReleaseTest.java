package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** This build finds in its stores what the release left there. */
class StoredByReleaseTest {

    private static Servers servers;
    private static Servers mariaDb;
    private static Node onRedis;
    private static Node onPostgres;
    private static Node onMariaDb;

    @BeforeAll
    static void start() {
        servers = Servers.withPostgres();
        mariaDb = servers.own(Servers.withMariaDb());
        onRedis = servers.startCurrent(Map.of("lockonce.idempotent.store", "redis"));
        onPostgres = servers.startCurrent(Map.of());
        onMariaDb = mariaDb.startCurrent(Map.of());
    }

    @AfterAll
    static void stop() {
        servers.close();
    }

    @TestFactory
    Stream<DynamicTest> recordsOnRedisAreHonoured() {
        return records("redis", servers, onRedis);
    }

    @TestFactory
    Stream<DynamicTest> recordsOnPostgresAreHonoured() {
        return records("jdbc", servers, onPostgres);
    }

    /** The rows were captured on PostgreSQL. Every database has the same rows, but not the same SQL. */
    @TestFactory
    Stream<DynamicTest> recordsOnMariaDbAreHonoured() {
        return records("jdbc", mariaDb, onMariaDb);
    }

    @TestFactory
    Stream<DynamicTest> locksOnRedisExcludeAndTokensRise() {
        return locks("redis", servers, onRedis);
    }

    @TestFactory
    Stream<DynamicTest> locksOnZooKeeperExcludeAndTokensRise() {
        return locks("zookeeper", servers, onRedis);
    }

    @TestFactory
    Stream<DynamicTest> locksOnPostgresExcludeAndTokensRise() {
        return locks("jdbc", servers, onPostgres);
    }

    @TestFactory
    Stream<DynamicTest> locksOnMariaDbExcludeAndTokensRise() {
        return locks("jdbc", mariaDb, onMariaDb);
    }

    @Test
    void aFenceRowRefusesOnlyLowerTokens() {
        Fixture fixture = Fixture.read("fence").get("account:7");
        fixture.loadInto(servers.store("jdbc"));
        long committed = fixture.answer().number();
        Request check = Request.to("/fence").with("key", "account:7");

        assertThat(onPostgres.send(check.with("token", committed - 1)).body()).isEqualTo("LockLostException");
        assertThat(onPostgres.send(check.with("token", committed)).body()).isEqualTo("passed");
        assertThat(onPostgres.send(check.with("token", committed + 1)).body()).isEqualTo("passed");
        assertThat(onPostgres.send(check.with("token", committed)).body()).isEqualTo("LockLostException");
    }

    private static Stream<DynamicTest> records(String store, Servers on, Node node) {
        Map<String, Fixture> fixtures = Fixture.read("records-" + store);
        return RecordCases.all().stream()
                .map(each -> dynamicTest(each.name(), () -> {
                    Fixture fixture = fixtures.get(each.name());
                    fixture.loadInto(on.store(store));
                    each.check(node, fixture);
                }));
    }

    private static Stream<DynamicTest> locks(String backend, Servers on, Node node) {
        Map<String, Fixture> fixtures = Fixture.read("locks-" + backend);
        Store store = on.store(backend);
        return LockCase.on(backend).stream()
                .map(each -> dynamicTest(each.name(), () -> {
                    Fixture fixture = fixtures.get(each.name());
                    long shift = fixture.loadInto(store);
                    long last = store instanceof ZooKeeperStore zooKeeper
                            ? zooKeeper.lastToken()
                            : fixture.answer().number() + (shift + Store.TOKEN_LEAD_MILLIS) * 1_000 * 1_024;
                    each.checkWhileHeld(node);

                    fixture.entries().stream()
                            .filter(entry -> !entry.name().endsWith("fence"))
                            .forEach(store::remove);
                    assertThat(node.send(each.excluded()).number())
                            .as(each.name())
                            .isGreaterThan(last);
                }));
    }
}
