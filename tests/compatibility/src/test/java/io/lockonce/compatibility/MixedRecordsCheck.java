package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The release and this build share records, as in a rolling upgrade. Run {@code scripts/compatibility}.
 *
 * <p>This build must understand the release. The release may refuse a record of a later format, but must not run its
 * call again.
 */
class MixedRecordsCheck {

    private static final String IN_PROGRESS = "IdempotencyInProgressException";
    private static final String CONFLICT = "IdempotencyConflictException";
    private static final String LATER_FORMAT = "IdempotencyStoreException";

    enum Strategy {
        BUSINESS_KEY,
        CLIENT_KEY,
        TOKEN_FROM_THE_RELEASE,
        TOKEN_FROM_THIS_BUILD,
        SUBMIT
    }

    record Fleet(String name, Node release, Node current, boolean leased) {

        /** Returns a call that has not been made yet. */
        Request newCall(Strategy strategy) {
            String unique = UUID.randomUUID().toString();
            String suffix = leased ? "-leased" : "";
            Request call = Request.to(
                            switch (strategy) {
                                case BUSINESS_KEY -> leased ? "/service/leased" : "/service/record";
                                case CLIENT_KEY -> "/handlers/client-key" + suffix;
                                case TOKEN_FROM_THE_RELEASE, TOKEN_FROM_THIS_BUILD -> "/handlers/token" + suffix;
                                case SUBMIT -> "/handlers/submit" + suffix;
                            })
                    .with("amount", "10.50")
                    .by("user-" + unique);
            return switch (strategy) {
                case BUSINESS_KEY -> call.with("key", unique);
                case CLIENT_KEY -> call.clientKey(unique);
                case TOKEN_FROM_THE_RELEASE -> call.token(release.issueToken("token" + suffix, call));
                case TOKEN_FROM_THIS_BUILD -> call.token(current.issueToken("token" + suffix, call));
                case SUBMIT -> call;
            };
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private static Servers servers;
    private static List<Fleet> fleets;

    @BeforeAll
    static void start() {
        servers = Servers.withPostgres();
        Map<String, String> redis = Map.of("lockonce.idempotent.store", "redis");
        Node release = servers.startRelease(Map.of());
        Node current = servers.startCurrent(Map.of());
        fleets = List.of(
                new Fleet("Redis", servers.startRelease(redis), servers.startCurrent(redis), false),
                new Fleet("PostgreSQL", release, current, false),
                new Fleet("PostgreSQL under a lease", release, current, true));
    }

    @AfterEach
    void endPausedWork() {
        for (Fleet fleet : fleets) {
            fleet.release().resume();
            fleet.current().resume();
        }
    }

    @AfterAll
    static void stop() {
        servers.close();
    }

    static Stream<Arguments> cases() {
        return fleets.stream().flatMap(fleet -> Stream.of(Strategy.values()).map(each -> Arguments.of(fleet, each)));
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("cases")
    void thisBuildWaitsForAndReplaysACallOfTheRelease(Fleet fleet, Strategy strategy) {
        Request call = fleet.newCall(strategy);
        long runs = fleet.current().runs();

        CompletableFuture<Answer> running = fleet.release().begin(call);
        assertThat(fleet.current().send(call).body())
                .as("%s %s", fleet, strategy)
                .isEqualTo(IN_PROGRESS);

        fleet.release().resume();
        Answer first = running.join().succeeded();
        assertThat(fleet.current().send(call)).as("%s %s", fleet, strategy).isEqualTo(first);
        if (strategy != Strategy.SUBMIT) {
            assertThat(fleet.current().send(call.with("amount", 99)).body()).isEqualTo(CONFLICT);
        }
        assertThat(fleet.current().runs()).isEqualTo(runs);
        // Reading the record must not have turned it into one that its writer cannot read.
        assertThat(fleet.release().send(call)).as("%s %s", fleet, strategy).isEqualTo(first);
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("cases")
    void theReleaseNeitherRepeatsNorMisreadsACallOfThisBuild(Fleet fleet, Strategy strategy) {
        Request call = fleet.newCall(strategy);
        long runs = fleet.release().runs();

        CompletableFuture<Answer> running = fleet.current().begin(call);
        assertThat(fleet.release().send(call).body())
                .as("%s %s", fleet, strategy)
                .isIn(IN_PROGRESS, LATER_FORMAT);

        fleet.current().resume();
        Answer first = running.join().succeeded();
        Answer duplicate = fleet.release().send(call);
        if (!duplicate.body().equals(LATER_FORMAT)) {
            assertThat(duplicate).as("%s %s", fleet, strategy).isEqualTo(first);
        }
        if (strategy != Strategy.SUBMIT) {
            assertThat(fleet.release().send(call.with("amount", 99)).body()).isIn(CONFLICT, LATER_FORMAT);
        }
        assertThat(fleet.release().runs()).isEqualTo(runs);
        assertThat(fleet.current().send(call)).as("%s %s", fleet, strategy).isEqualTo(first);
        // The refusals were about that record: the release can still use the store.
        fleet.release().send(fleet.newCall(strategy)).succeeded();
    }
}
