package com.example.platform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.fixtures.ClassPathContract;
import com.example.fixtures.Client;
import java.sql.Connection;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The service's own tests, which pass in every stage. */
class PlatformTest extends RunningPlatform implements ClassPathContract {

    @Autowired
    ApplicationContext application;

    @Override
    public ApplicationContext application() {
        return application;
    }

    @Test
    void seatsAreBookedUntilTheyAreGone() {
        long concert = newConcert(1);

        assertThat(book("ann", concert).status()).isEqualTo(201);
        assertThat(book("bob", concert).status()).isEqualTo(409);
        assertThat(as("ann").get("/concerts/" + concert + "/guests").body()).isEqualTo("[\"ann\"]");
    }

    @Test
    void aRequestNeedsAValidToken() {
        assertThat(new Client(port)
                        .with("Authorization", "Bearer wrong")
                        .post("/payments", "{}")
                        .status())
                .isEqualTo(401);
    }

    @Test
    void aTitleIsCachedInRedis() {
        long concert = newConcert(1);

        assertThat(as("ann").get("/concerts/" + concert + "/title").body()).isEqualTo("Spring Sonata");
        await().until(() -> REDIS.call("KEYS *").contains("titles::" + concert));
    }

    @Test
    void aPaymentFallsBackWhileCardsCannotBeCharged() {
        NEXT_OUTSIDE_CALL_FAILS.set(true);

        assertThat(pay("ann", "unavailable").at("state")).isEqualTo("TRY_LATER");
        assertThat(payments("unavailable")).isZero();
    }

    @Test
    void theServiceIsHealthy() {
        assertThat(as("ann").get("/actuator/health").at("status")).isEqualTo("UP");
    }

    @Test
    void oneConnectionsTransactionsRunInSeveralSessions() throws Exception {
        Set<Integer> sessions = new HashSet<>();
        try (Connection connection = database.getDataSource().getConnection()) {
            JdbcTemplate one = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            // Two transactions at once make the pooler open two sessions.
            GATE.race(2, i -> pay("ann", "session-" + i));
            for (int i = 0; i < 4; i++) {
                sessions.add(one.queryForObject("SELECT pg_backend_pid()", Integer.class));
            }
        }
        assertThat(sessions).hasSizeGreaterThan(1);
    }
}
