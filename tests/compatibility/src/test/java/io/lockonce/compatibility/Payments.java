package io.lockonce.compatibility;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.UnknownOutcome;
import java.math.BigDecimal;
import java.net.URI;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.springframework.http.ResponseEntity;

/** A service with business keys, and a method for each kind of result. */
class Payments {

    record Payment(String number, BigDecimal amount) {}

    record Receipt(String serial, BigDecimal amount, Instant at) {}

    record Envelope<T>(int code, T data) {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    @JsonSubTypes(@JsonSubTypes.Type(value = Declined.class, name = "declined"))
    interface Decision {}

    record Declined(
            @JsonProperty("serial_no") String serial,
            @JsonFormat(pattern = "dd.MM.yyyy") LocalDate day) implements Decision {}

    private final Work work;

    Payments(Work work) {
        this.work = work;
    }

    static Receipt receipt(Work work, BigDecimal amount) {
        return new Receipt(work.run(), amount, Instant.parse("2020-02-29T10:15:30.123456789Z"));
    }

    @Idempotent(name = "record", key = "#payment.number")
    Receipt record(Payment payment) {
        return receipt(work, payment.amount());
    }

    @Idempotent(name = "leased", key = "#payment.number", transactional = false)
    Receipt leased(Payment payment) {
        return receipt(work, payment.amount());
    }

    @Idempotent(name = "list", key = "#payment.number", retention = "forever")
    List<Receipt> list(Payment payment) {
        return List.of(receipt(work, payment.amount()), new Receipt("fee", BigDecimal.ONE, null));
    }

    @Idempotent(name = "generic", key = "#payment.number")
    Envelope<Map<String, List<Receipt>>> generic(Payment payment) {
        return new Envelope<>(200, Map.of("paid", List.of(receipt(work, payment.amount()))));
    }

    @Idempotent(name = "entity", key = "#payment.number")
    ResponseEntity<Receipt> entity(Payment payment) {
        return ResponseEntity.created(URI.create("/receipts/7")).body(receipt(work, payment.amount()));
    }

    @Idempotent(name = "annotated", key = "#payment.number")
    Decision annotated(Payment payment) {
        return new Declined(work.run(), LocalDate.of(2020, 2, 29));
    }

    @Idempotent(name = "void", key = "#payment.number")
    void nothing(Payment payment) {
        work.run();
    }

    @Idempotent(name = "oversized", key = "#payment.number")
    String oversized(Payment payment) {
        return work.run().repeat(1_000);
    }

    @Idempotent(name = "retry", key = "#payment.number", transactional = false, waitTime = "20s")
    Receipt retry(Payment payment) {
        return receipt(work, payment.amount());
    }

    @Idempotent(
            name = "reject",
            key = "#payment.number",
            transactional = false,
            waitTime = "20s",
            onUnknownOutcome = UnknownOutcome.REJECT)
    Receipt reject(Payment payment) {
        return receipt(work, payment.amount());
    }

    @Idempotent(name = "any-payload", key = "#number")
    String anyPayload(String number, Object payload) {
        return work.run();
    }

    @Idempotent(name = "narrowed", key = "#payment.number", payload = "#payment.amount")
    String narrowed(Payment payment, String signature) {
        return work.run();
    }
}
