package com.example.platform;

import com.example.fixtures.Client;
import com.example.fixtures.Client.Reply;
import com.example.fixtures.Gate;
import com.example.fixtures.Teardown;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.bean.override.convention.TestBean;

/** The whole service and its servers, which all tests but the slices share. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "server.address=127.0.0.1")
@ExtendWith(Teardown.class)
abstract class RunningPlatform {

    static final RedisServer REDIS =
            Teardown.atEnd(RedisServer.start("--maxmemory", "8mb", "--maxmemory-policy", "volatile-lru"));
    static final Gate GATE = new Gate();
    static final AtomicBoolean NEXT_OUTSIDE_CALL_FAILS = new AtomicBoolean();

    private static final String DATABASE_URL = Database.newUrl();

    @LocalServerPort
    int port;

    @Autowired
    JdbcTemplate database;

    @TestBean
    Partners partners;

    static Partners partners() {
        return new Partners() {
            @Override
            String call() {
                if (NEXT_OUTSIDE_CALL_FAILS.getAndSet(false)) {
                    throw new UnavailableException();
                }
                GATE.pass();
                return super.call();
            }
        };
    }

    @DynamicPropertySource
    static void connect(DynamicPropertyRegistry properties) {
        properties.add("DATABASE_URL", () -> DATABASE_URL);
        properties.add("JWT_PUBLIC_KEY", TokenIssuer.INSTANCE::publicKeyLocation);
        properties.add("spring.data.redis.host", () -> Loopback.HOST);
        properties.add("spring.data.redis.port", REDIS::port);
    }

    @BeforeEach
    void forgetOutsideCalls() {
        GATE.takeCalls();
    }

    Client as(String user) {
        return new Client(port).with("Authorization", TokenIssuer.INSTANCE.bearer(user));
    }

    long newConcert(int seats) {
        return database.queryForObject(
                "INSERT INTO concert (title, seats) VALUES ('Spring Sonata', ?) RETURNING id", Long.class, seats);
    }

    Reply book(String user, long concert) {
        return book(user, concert, UUID.randomUUID().toString());
    }

    Reply book(String user, long concert, String key) {
        return as(user).with("Idempotency-Key", key).post("/concerts/" + concert + "/bookings", "");
    }

    Reply pay(String user, String invoice) {
        return as(user).post("/payments", "{\"invoice\":\"%s\",\"cents\":950}".formatted(invoice));
    }

    int bookings(long concert) {
        return database.queryForObject("SELECT count(*) FROM booking WHERE concert_id = ?", Integer.class, concert);
    }

    int payments(String invoice) {
        return database.queryForObject("SELECT count(*) FROM payment WHERE invoice = ?", Integer.class, invoice);
    }
}
