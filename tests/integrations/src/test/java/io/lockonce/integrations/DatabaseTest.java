package io.lockonce.integrations;

import static io.lockonce.integrations.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.lockonce.idempotent.IdempotencyDuplicateException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyResultUnavailableException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.OnDuplicate;
import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.Relay;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What depends on the database: its limits, and what it shows of an open transaction. */
class DatabaseTest {

    private static final int PACKET_LIMIT = 128 * 1024;

    @AutoClose
    private static final DatabaseServer POSTGRES = DatabaseServer.postgres();

    @AutoClose
    private static final DatabaseServer MARIADB = DatabaseServer.mariaDb("--max-allowed-packet=" + PACKET_LIMIT);

    @AutoClose
    private final Background background = new Background();

    private final String key = Runs.newKey();
    private final IdempotencyRequest request = IdempotencyRequest.ofKey("pay", key);

    static Stream<Arguments> resultsOverThePacketLimit() {
        Named<String> ascii = named("ASCII", randomText('a', 26, 3 * PACKET_LIMIT));
        Named<String> wide = named("over it only in bytes", randomText('\u4e00', 20_000, 3 * PACKET_LIMIT / 4));
        return Stream.of(
                arguments(false, ascii), arguments(true, ascii), arguments(false, wide), arguments(true, wide));
    }

    @ParameterizedTest
    @MethodSource("resultsOverThePacketLimit")
    void aCallWhoseResultTheDatabaseRefusesIsCompletedWithNoResult(boolean transactional, String result) {
        String url = MARIADB.newDatabase();
        IdempotencyRequest call = request.transactional(transactional);
        try (App first = App.of().database(url).start();
                App other = App.of().database(url).start()) {
            String returned = first.template().execute(call, String.class, () -> {
                first.effects().add(key);
                return result;
            });

            assertThat(returned).isSameAs(result);
            eventually()
                    .atMost(Duration.ofSeconds(10))
                    .until(() -> other.template().lookUp(call), KeyState.COMPLETED::equals);
            assertThatThrownBy(() -> other.template()
                            .execute(call, String.class, () -> other.effects().add(key)))
                    .isInstanceOf(IdempotencyResultUnavailableException.class);
            assertThat(other.effects().count(key)).isOne();
        }
    }

    static Stream<Named<String>> databases() {
        return Stream.of(
                named("H2", App.newH2()),
                named("PostgreSQL", POSTGRES.newDatabase()),
                named("MariaDB", MARIADB.newDatabase()));
    }

    @ParameterizedTest
    @MethodSource("databases")
    void aKeyInAnOpenTransactionIsRunning(String url) {
        try (App first = App.of().database(url).start();
                App other = App.of().database(url).start();
                background) {
            CompletableFuture<String> call = hold(first);

            assertThat(other.template().lookUp(request)).isEqualTo(KeyState.RUNNING);
            assertThat(first.template().lookUp(request)).isEqualTo(KeyState.RUNNING);
            assertThat(other.template().lookUp(IdempotencyRequest.ofKey("pay", "another")))
                    .isEqualTo(KeyState.ABSENT);

            background.open();
            call.join();
            assertThat(other.template().lookUp(request)).isEqualTo(KeyState.COMPLETED);
        }
    }

    @ParameterizedTest
    @MethodSource("databases")
    void aDuplicateOfAnOpenTransactionIsRejectedWithoutWaitingForIt(String url) {
        IdempotencyRequest rejecting = request.onDuplicate(OnDuplicate.REJECT).waitTime(Duration.ofHours(1));
        try (App first = App.of().database(url).start();
                App other = App.of().database(url).start();
                background) {
            CompletableFuture<String> call = hold(first);

            for (App app : List.of(first, other)) {
                assertThatThrownBy(() -> Background.onAnotherThread(
                                () -> app.template().execute(rejecting, String.class, () -> "again")))
                        .cause()
                        .isInstanceOfSatisfying(
                                IdempotencyDuplicateException.class,
                                e -> assertThat(e.firstCallCompleted()).isFalse());
            }

            background.open();
            call.join();
        }
    }

    @Test
    void abortFreesAKeyWhoseInstanceWentSilentInItsTransaction() {
        assertFreesASilentKey(App.of(), operator -> {
            assertThat(operator.template().abort(IdempotencyRequest.ofKey("pay", "another")))
                    .isFalse();
            assertThat(operator.template().abort(request)).isTrue();
        });
    }

    @Test
    void anOperatorCanAbortThroughTheEndpoint() {
        App.Builder withEndpoint = App.of()
                .with(Library.MVC, Library.ACTUATOR)
                .set("management.endpoints.web.exposure.include=idempotency")
                .set("lockonce.idempotent.endpoint.resolve-enabled=true");

        assertFreesASilentKey(withEndpoint, operator -> {
            HttpResponse<String> response = operator.post("/actuator/idempotency", """
                    {"name": "pay", "key": "%s", "action": "abort"}""".formatted(key));
            assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        });
    }

    private void assertFreesASilentKey(App.Builder operators, Consumer<App> abort) {
        String url = POSTGRES.newDatabase();
        try (Relay relay = new Relay();
                App silent = App.of()
                        .database(url.replace(":" + POSTGRES.port() + "/", ":" + relay.route(POSTGRES.port()) + "/"))
                        .start();
                App operator = operators.database(url).start()) {
            CompletableFuture<String> call = hold(silent);
            relay.stall();
            try {
                abort.accept(operator);

                assertThat(operator.template()
                                .execute(
                                        request,
                                        String.class,
                                        () -> operator.effects().add(key)))
                        .isNotEqualTo("held");
            } finally {
                relay.heal();
                background.open();
            }

            assertThatThrownBy(call::join);
            assertThat(operator.effects().count(key)).isOne();
            assertThat(operator.template().abort(request)).isFalse();
        }
    }

    /** Starts a call, and returns once it has written its row and is held in its transaction. */
    private CompletableFuture<String> hold(App app) {
        CompletableFuture<String> call = background.start(() -> app.template().execute(request, String.class, () -> {
            app.effects().add(key);
            background.pause();
            return "held";
        }));
        background.awaitPaused(1);
        return call;
    }

    /** Random, so that compressing it would not make it fit. */
    private static String randomText(char first, int letters, int length) {
        return new Random(1)
                .ints(length, first, first + letters)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }
}
