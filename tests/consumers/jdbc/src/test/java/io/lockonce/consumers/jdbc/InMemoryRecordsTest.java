package io.lockonce.consumers.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration;
import io.lockonce.test.spring.InMemoryLockonce;
import java.util.UUID;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;

/** The application names JDBC as its store and Redis on a method, but is given neither. */
@SpringBootTest(
        classes = InMemoryRecordsTest.Tickets.class,
        properties = "lockonce.idempotent.store=jdbc",
        webEnvironment = SpringBootTest.WebEnvironment.NONE)
@ImportAutoConfiguration({AopAutoConfiguration.class, IdempotencyAutoConfiguration.class})
@InMemoryLockonce
class InMemoryRecordsTest {

    static class Tickets {
        @Idempotent(name = "ticket", key = "#visitor", payload = "#visitor", store = "redis")
        public UUID issue(String visitor, UUID number) {
            return number;
        }
    }

    @Autowired
    private Tickets tickets;

    @RepeatedTest(2)
    void aRecordLastsForOneTest() {
        UUID first = UUID.randomUUID();

        assertThat(tickets.issue("a", first)).isEqualTo(first);
        assertThat(tickets.issue("a", UUID.randomUUID())).isEqualTo(first);
    }
}
