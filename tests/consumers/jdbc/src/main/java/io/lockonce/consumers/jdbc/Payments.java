package io.lockonce.consumers.jdbc;

import io.lockonce.idempotent.Idempotent;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.UUID;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Payments {

    record Payment(String id, BigDecimal amount) {}

    record Receipt(UUID number, BigDecimal amount, Instant at) {}

    private final JdbcTemplate database;

    Payments(JdbcTemplate database) {
        this.database = database;
    }

    @Idempotent(name = "charge", key = "#payment.id")
    @Transactional
    public Receipt chargeOnce(Payment payment) {
        return charge(payment);
    }

    public Receipt charge(Payment payment) {
        database.update("INSERT INTO payments VALUES (?, ?)", payment.id(), payment.amount());
        return new Receipt(UUID.randomUUID(), payment.amount(), Instant.now());
    }
}
