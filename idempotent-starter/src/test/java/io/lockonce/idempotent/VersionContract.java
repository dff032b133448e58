package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** Versions on one database. */
abstract class VersionContract extends RowFixture {
    @BeforeAll
    void createTable() {
        first.jdbc.execute("CREATE TABLE price (id VARCHAR(40) PRIMARY KEY, amount INT, version BIGINT, "
                + (isMySql()
                        ? "fine DATETIME(6), coarse DATETIME)"
                        : "fine TIMESTAMP(6), coarse TIMESTAMP(0), zoned TIMESTAMP(6) WITH TIME ZONE)"));
    }

    /** An upsert as applications write it, which is only right if nobody comes between its two statements. */
    private int save(RunningApplication on, int amount) {
        int rows = on.jdbc.update("UPDATE price SET amount = ? WHERE id = ?", amount, key);
        return rows == 1 ? 1 : on.jdbc.update("INSERT INTO price (id, amount) VALUES (?, ?)", key, amount);
    }

    private int read(String column) {
        return first.jdbc.queryForObject("SELECT " + column + " FROM price WHERE id = ?", Integer.class, key);
    }

    private Verdict newer(String column, Object version) {
        return first.template
                .change(VersionRequest.newer("price", key, version).versionColumn(column), () -> save(first, 1))
                .verdict();
    }

    @Test
    void aSuccessRaisesTheVersionByOneWhateverTheWorkWrites() {
        save(first, 0);

        first.template.change(VersionRequest.expected("price", key, 0), () -> save(first, 5));
        for (int step : List.of(1, 7)) {
            first.template.change(
                    VersionRequest.expected("price", key, read("version")),
                    () -> first.jdbc.update("UPDATE price SET version = version + ? WHERE id = ?", step, key));
        }

        assertThat(read("version")).isEqualTo(3);
        assertThat(read("amount")).isEqualTo(5);
    }

    @Test
    void aMismatchNamesBothVersions() {
        VersionRequest request = VersionRequest.expected("price", key, "6");
        assertThatThrownBy(() -> first.template.change(request, () -> first.act(key)))
                .isInstanceOf(MissingRowException.class);
        newer("version", 8);

        assertThatThrownBy(() -> first.template.change(request, () -> first.act(key)))
                .isInstanceOfSatisfying(
                        VersionConflictException.class,
                        e -> assertThat(List.of(e.expected(), e.actual())).containsExactly(6L, 8L))
                .hasMessageContainingAll("version 8", "version 6");
        assertThat(first.effects(key)).isZero();
    }

    @Test
    void ofRacingChangesToOneVersionOneWins() {
        newer("version", 1);

        List<Throwable> thrown = atOnce((on, i) ->
                catchThrowable(() -> on.template.change(VersionRequest.expected("price", key, 1), () -> on.act(key))));

        assertThat(thrown)
                .filteredOn(VersionConflictException.class::isInstance)
                .hasSize(7);
        assertThat(first.effects(key)).isOne();
        assertThat(read("version")).isEqualTo(2);
    }

    @Test
    void onlyAHigherVersionIsApplied() {
        assertThat(Stream.of(9, 9L, "3", 10).map(version -> newer("version", version)))
                .containsExactly(Verdict.APPLY, Verdict.REPEAT, Verdict.LATE, Verdict.APPLY);
    }

    @RepeatedTest(10)
    void versionsOfARowThatDoesNotExistYetArriveAtOnceAndEndAtTheHighest() {
        atOnce((on, i) -> on.template.change(VersionRequest.newer("price", key, i), () -> save(on, i)));

        assertThat(List.of(read("version"), read("amount"))).containsExactly(7, 7);
    }

    @RepeatedTest(5)
    void thoseWhoWaitForAFirstThatRollsBackGoOn() {
        atOnce((on, i) -> on.template.change(
                VersionRequest.newer("price", key, i).failureWhen(result -> i != 3), () -> save(on, i)));

        assertThat(List.of(read("version"), read("amount"))).containsExactly(3, 3);
    }

    @Test
    void timestampsAreComparedToTheMicrosecond() {
        LocalDateTime time = LocalDateTime.parse("2026-03-29T02:30:00.123456789");

        assertThat(Stream.of(time, time.toString(), time.minusNanos(1000), time.plusNanos(1000))
                        .map(each -> newer("fine", each)))
                .containsExactly(Verdict.APPLY, Verdict.REPEAT, Verdict.LATE, Verdict.APPLY);
        if (!isMySql()) {
            OffsetDateTime east = time.atOffset(ZoneOffset.ofHours(8));
            assertThat(Stream.of(east, east.toInstant(), time + "+09:00", time + "Z")
                            .map(each -> newer("zoned", each)))
                    .containsExactly(Verdict.APPLY, Verdict.REPEAT, Verdict.LATE, Verdict.APPLY);
        }
    }

    @Test
    void aVersionThatItsColumnWouldDistortIsRefused() {
        assertThatThrownBy(() -> newer("coarse", LocalDateTime.parse("2026-01-01T10:00:00.7")))
                .hasMessageContaining("too coarse");
        assertThatThrownBy(() -> newer("fine", Instant.EPOCH)).hasMessageContaining("no time zone");
        assertThatThrownBy(() -> newer("version", 1.5)).hasMessageContaining("too coarse");
        assertThatThrownBy(() -> newer("version", "1e999999999")).hasMessageContaining("digits");
        assertThat(read("COUNT(*)")).isZero();
    }

    @Test
    void workThatLeavesNoRowIsRolledBack() {
        assertThatThrownBy(() -> first.template.change(VersionRequest.newer("price", key, 1), () -> first.act(key)))
                .hasMessageContaining("mark it as deleted");
        assertThat(first.effects(key)).isZero();
    }

    @Test
    void itWorksWhereRecordsAreKeptElsewhereAndItsGuardsArePurged() {
        try (RunningApplication local = start(
                port -> port, "lockonce.idempotent.store=local", "lockonce.idempotent.jdbc.purge-interval=100ms")) {
            local.template.change(VersionRequest.newer("price", key, 4), () -> save(local, 4));

            assertThat(read("version")).isEqualTo(4);
            eventually()
                    .until(() ->
                            first.jdbc.queryForObject("SELECT COUNT(*) FROM lockonce_idempotency", Integer.class) == 0);
        }
    }

    @Test
    void aValueThatDoesNotFitCannotForgeALogLine() {
        for (String column : List.of("version", "fine")) {
            assertThat(catchThrowable(() -> newer(column, "1\nforged")))
                    .hasStackTraceContaining("1\\u000aforged")
                    .hasRootCauseExactlyInstanceOf(IllegalArgumentException.class);
        }
    }
}
