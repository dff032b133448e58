package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import com.example.fixtures.Client;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The faults that the annotations cure. The dependency alone leaves them, and stores nothing. */
class WithoutAnnotationsTest extends RunningShop {

    @Test
    void concurrentBuyersOversell() {
        long product = newProduct("north", 2);

        GATE.race(6, i -> buy(logIn("north", "buyer" + i), product));

        assertThat(purchases(product)).isEqualTo(6);
    }

    @Test
    void concurrentDuplicatesAreAllCharged() {
        Client ann = logIn("north", "ann");

        GATE.race(6, i -> pay(ann, "concurrent", 950));

        assertThat(payments("concurrent")).isEqualTo(6);
    }

    @AfterEach
    void theServersHoldOnlyTheShopsOwnData() {
        assertThat(REDIS.call("KEYS *")).allMatch(key -> key.startsWith("shop:sold:"));
        assertThat(REDIS.call("PUBSUB CHANNELS")).isEmpty();
        assertThat(String.join("", REDIS.call("INFO commandstats"))).doesNotContain("cmdstat_eval", "cmdstat_script");
        assertThat(shopDatabase.queryForList("SHOW TABLES", String.class))
                .containsExactlyInAnyOrder("product", "purchase", "payment");
        assertThat(auditDatabase.queryForList("SHOW TABLES", String.class)).containsExactly("audit_entry");
    }
}
