package com.example.platform;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The faults that the annotations cure. The dependency alone leaves them, and stores nothing. */
class WithoutAnnotationsTest extends RunningPlatform {

    @Test
    void concurrentGuestsOverbook() {
        long concert = newConcert(2);

        GATE.race(6, i -> book("guest" + i, concert));

        assertThat(bookings(concert)).isEqualTo(6);
    }

    @Test
    void concurrentDuplicatesAreAllCharged() {
        GATE.race(6, i -> pay("ann", "concurrent"));

        assertThat(payments("concurrent")).isEqualTo(6);
    }

    @AfterEach
    void theServersHoldOnlyTheServicesOwnData() {
        assertThat(REDIS.call("KEYS *")).allMatch(key -> key.startsWith("titles::"));
        assertThat(REDIS.call("PUBSUB CHANNELS")).isEmpty();
        assertThat(String.join("", REDIS.call("INFO commandstats"))).doesNotContain("cmdstat_eval", "cmdstat_script");
        assertThat(database.queryForList("SELECT relname FROM pg_stat_user_tables", String.class))
                .containsExactlyInAnyOrder("concert", "booking", "payment", "flyway_schema_history");
    }
}
