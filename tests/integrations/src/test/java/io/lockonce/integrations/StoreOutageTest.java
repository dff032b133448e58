package io.lockonce.integrations;

import static io.lockonce.integrations.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Leased calls, when the way to their store fails. */
@Execution(ExecutionMode.CONCURRENT)
class StoreOutageTest {

    private static final int CALLS = 50;

    @AutoClose
    private static final DatabaseServer POSTGRES_SERVER = DatabaseServer.postgres();

    @AutoClose
    private static final RedisServer REDIS_SERVER = RedisServer.start();

    @AutoClose
    private final Background background = new Background();

    /** Unprepared, every statement carries its text, by which a relay can know it. */
    private final String database = POSTGRES_SERVER.newDatabase() + "&prepareThreshold=0";

    enum Store {
        POSTGRES(POSTGRES_SERVER.port(), "lockonce_idempotency", "INSERT INTO lockonce_idempotency"),
        REDIS(REDIS_SERVER.port(), "lockonce:idempotent:", "lockonce:idempotent:");

        final int port;
        final String inEveryRequest;
        final String inAClaim;

        Store(int port, String inEveryRequest, String inAClaim) {
            this.port = port;
            this.inEveryRequest = inEveryRequest;
            this.inAClaim = inAClaim;
        }
    }

    enum RetryOn {
        SAME_INSTANCE,
        ANOTHER_INSTANCE
    }

    static Stream<Arguments> storesAndInstances() {
        return Stream.of(Store.values())
                .flatMap(store -> Stream.of(RetryOn.values()).map(on -> arguments(store, on)));
    }

    @ParameterizedTest
    @MethodSource("storesAndInstances")
    void callsThatSucceedDuringAnOutageLongerThanTheirLeaseDoNotRunAgain(Store store, RetryOn on) {
        String lease = "lockonce.idempotent.lease-time=3s";
        List<String> keys = Stream.generate(Runs::newKey).limit(CALLS).toList();
        try (Relay relay = new Relay();
                App first = app(store, relay.route(store.port)).set(lease).start();
                App other = app(store, store.port).set(lease).start()) {
            try {
                List<CompletableFuture<String>> calls = keys.stream()
                        .map(key -> background.start(() -> first.template().execute(leased(key), String.class, () -> {
                            background.pause();
                            return Runs.result(key);
                        })))
                        .toList();
                background.awaitPaused(CALLS);
                relay.cut();
                background.open();
                assertThat(calls).map(CompletableFuture::join).containsOnly("run 1");
                eventually()
                        .until(() -> keys.stream()
                                .allMatch(key -> other.template().lookUp(leased(key)) != KeyState.RUNNING));
            } finally {
                background.open();
                relay.heal();
            }

            App retried = on == RetryOn.SAME_INSTANCE ? first : other;
            List<CompletableFuture<String>> retries = keys.stream()
                    .map(key -> background.start(() -> retryUntilAnswered(retried, key)))
                    .toList();

            assertThat(retries).map(CompletableFuture::join).containsOnly("run 1");
            eventually()
                    .until(() ->
                            keys.stream().allMatch(key -> other.template().lookUp(leased(key)) == KeyState.COMPLETED));
            assertThat(keys).map(Runs::of).containsOnly(1);
        }
    }

    static Stream<Arguments> storesInstancesAndPolicies() {
        return storesAndInstances()
                .flatMap(each -> Stream.of(UnknownOutcome.values())
                        .map(policy -> arguments(each.get()[0], each.get()[1], policy)));
    }

    @ParameterizedTest
    @MethodSource("storesInstancesAndPolicies")
    void aClaimThatArrivesAfterItsOwnReleaseDoesNotBlockTheRetry(Store store, RetryOn on, UnknownOutcome policy)
            throws IOException {
        String key = Runs.newKey();
        IdempotencyRequest request = leased(key).onUnknownOutcome(policy);
        try (LateRelay relay = new LateRelay(store.port, store.inEveryRequest);
                App first = app(store, relay.port()).start();
                App retried = on == RetryOn.SAME_INSTANCE
                        ? first
                        : app(store, store.port).start()) {
            // So that Redis knows the claim's script.
            first.template().execute(leased(Runs.newKey()), String.class, () -> "done");
            relay.hold(store.inAClaim);
            assertThatThrownBy(() -> first.template().execute(request, String.class, () -> Runs.result(key)))
                    .isInstanceOf(IdempotencyStoreException.class);
            relay.awaitOvertaken();
            relay.deliver();

            String result = retried.template().execute(request, String.class, () -> Runs.result(key));

            assertThat(result).isEqualTo("run 1");
        }
    }

    private App.Builder app(Store store, int port) {
        return store == Store.REDIS
                ? App.of().redis(port)
                : App.of().database(database.replace(":" + store.port + "/", ":" + port + "/"));
    }

    private static IdempotencyRequest leased(String key) {
        return IdempotencyRequest.ofKey("pay", key).transactional(false);
    }

    private static String retryUntilAnswered(App app, String key) {
        return eventually()
                .ignoreExceptionsMatching(
                        e -> e instanceof IdempotencyStoreException || e instanceof IdempotencyInProgressException)
                .until(
                        () -> app.template().execute(leased(key), String.class, () -> Runs.result(key)),
                        Objects::nonNull);
    }
}
