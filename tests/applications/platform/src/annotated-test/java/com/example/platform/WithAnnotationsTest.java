package com.example.platform;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.fixtures.Client.Reply;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

class WithAnnotationsTest extends RunningPlatform {

    @Test
    void concurrentGuestsDoNotOverbook() {
        long concert = newConcert(2);

        List<Reply> replies = GATE.race(6, i -> book("guest" + i, concert));

        assertThat(replies).extracting(Reply::status).containsExactlyInAnyOrder(201, 201, 409, 409, 409, 409);
        assertThat(bookings(concert)).isEqualTo(2);
    }

    @Test
    void aRepeatedBookingIsReplayedEvenWithANewToken() {
        long concert = newConcert(5);

        Reply first = book("ann", concert, "repeated");
        Reply second = book("ann", concert, "repeated");

        assertThat(second.status()).isEqualTo(201);
        assertThat(second.body()).isEqualTo(first.body());
        assertThat(List.of(first.replayed(), second.replayed())).containsExactly(false, true);
        assertThat(bookings(concert)).isOne();
    }

    @Test
    void anotherUserWithTheSameHeaderGetsATicketOfTheirOwn() {
        long concert = newConcert(5);
        book("ann", concert, "same-header");

        assertThat(book("bob", concert, "same-header").at("guest")).isEqualTo("bob");
        assertThat(bookings(concert)).isEqualTo(2);
    }

    @Test
    void moreConcurrentDuplicatesThanConnectionsAreChargedOnce() {
        List<Reply> replies = GATE.race(12, i -> pay("ann", "concurrent"));

        assertThat(replies).extracting(Reply::body).containsOnly(replies.get(0).body());
        assertThat(replies.get(0).at("state")).isEqualTo("PAID");
        assertThat(GATE.takeCalls()).isOne();
        assertThat(payments("concurrent")).isOne();
    }

    @Test
    void anotherUserDoesNotGetTheReceipt() {
        String charge = pay("ann", "private").at("charge");

        Reply refusal = pay("bob", "private");

        assertThat(refusal.status()).isEqualTo(422);
        assertThat(refusal.body()).doesNotContain(charge);
        assertThat(payments("private")).isOne();
    }

    @Test
    void theBreakersFallbackIsNotRecorded() {
        NEXT_OUTSIDE_CALL_FAILS.set(true);
        assertThat(pay("ann", "retried").at("state")).isEqualTo("TRY_LATER");

        Reply retry = pay("ann", "retried");

        assertThat(retry.at("state")).isEqualTo("PAID");
        assertThat(pay("ann", "retried").body()).isEqualTo(retry.body());
        assertThat(payments("retried")).isOne();
    }

    @Test
    void flywayHasMadeTheTableFromLockoncesOwnDdl() throws Exception {
        ClassPathResource migration = new ClassPathResource("db/migration/V2__lockonce.sql");

        assertThat(migration.getContentAsString(UTF_8))
                .isEqualTo(new ClassPathResource("io/lockonce/idempotent/schema-postgresql.sql")
                        .getContentAsString(UTF_8));
        assertThat(database.queryForList("SELECT script FROM flyway_schema_history WHERE success", String.class))
                .contains(migration.getFilename());
    }
}
