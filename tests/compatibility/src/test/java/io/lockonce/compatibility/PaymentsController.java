package io.lockonce.compatibility;

import io.lockonce.compatibility.Payments.Payment;
import io.lockonce.compatibility.Payments.Receipt;
import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.UnknownOutcome;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Calls the service and the template. It answers with a result's own text, which shows its classes. */
@RestController
class PaymentsController {

    interface Movement {}

    record Deposit(int amount) implements Movement {}

    record Withdrawal(int amount) implements Movement {}

    record Credit(int amount) {}

    record Debit(int amount) {}

    private final Payments payments;
    private final IdempotencyTemplate idempotency;
    private final Work work;

    PaymentsController(Payments payments, IdempotencyTemplate idempotency, Work work) {
        this.payments = payments;
        this.idempotency = idempotency;
        this.work = work;
    }

    @PostMapping("/service/{method}")
    String service(@PathVariable String method, @RequestParam String key, @RequestParam BigDecimal amount) {
        Payment payment = new Payment(key, amount);
        return String.valueOf(
                switch (method) {
                    case "record" -> payments.record(payment);
                    case "job" ->
                        CompletableFuture.supplyAsync(() -> payments.record(payment))
                                .join();
                    case "leased" -> payments.leased(payment);
                    case "list" -> payments.list(payment);
                    case "generic" -> payments.generic(payment);
                    case "entity" -> describe(payments.entity(payment));
                    case "annotated" -> payments.annotated(payment);
                    case "oversized" -> payments.oversized(payment).substring(0, 20);
                    case "retry" -> payments.retry(payment);
                    case "reject" -> payments.reject(payment);
                    case "narrowed" ->
                        payments.narrowed(payment, UUID.randomUUID().toString());
                    case "values" -> payments.anyPayload(key, values(amount));
                    case "void" -> {
                        payments.nothing(payment);
                        yield "done";
                    }
                    default -> throw new IllegalArgumentException(method);
                });
    }

    @PostMapping("/movements")
    String move(@RequestParam String key, @RequestParam String type) {
        return payments.anyPayload(
                key,
                switch (type) {
                    case "deposit" -> new Deposit(5);
                    case "withdrawal" -> new Withdrawal(5);
                    case "credit" -> new Credit(5);
                    case "debit" -> new Debit(5);
                    default -> throw new IllegalArgumentException(type);
                });
    }

    @PostMapping("/template/{strategy}")
    String template(
            @PathVariable String strategy,
            @RequestParam String key,
            @RequestParam BigDecimal amount,
            @RequestHeader(name = "Idempotency-Token", required = false) String token) {
        IdempotencyRequest request = switch (strategy) {
            case "key" -> IdempotencyRequest.ofKey("template", key).payload(amount);
            case "scoped" ->
                IdempotencyRequest.ofKey("template", key)
                        .payload(amount)
                        .caller(new Caller("acme", "carol"))
                        .consumerGroup("billing");
            case "client-key" -> IdempotencyRequest.ofClientKey("template", key).payload(amount);
            case "token" -> IdempotencyRequest.ofToken("template", token).payload(amount);
            case "submit" -> IdempotencyRequest.ofSubmit("template", amount).retention(Duration.ofHours(1));
            default -> throw new IllegalArgumentException(strategy);
        };
        return idempotency
                .execute(request, Receipt.class, () -> Payments.receipt(work, amount))
                .toString();
    }

    @PostMapping("/tokens/{name}")
    String issueToken(@PathVariable String name) {
        return idempotency.issueToken(name);
    }

    @PostMapping("/operator/look-up")
    String lookUp(@RequestParam String name, @RequestParam String key) {
        return idempotency.lookUp(IdempotencyRequest.ofKey(name, key)).name();
    }

    @PostMapping("/operator/forget")
    String forget(@RequestParam String name, @RequestParam String key) {
        return String.valueOf(idempotency.forget(IdempotencyRequest.ofKey(name, key)));
    }

    @PostMapping("/operator/resolve")
    String resolve(@RequestParam String name, @RequestParam String key) {
        idempotency.resolve(
                IdempotencyRequest.ofKey(name, key).onUnknownOutcome(UnknownOutcome.REJECT),
                new Receipt("resolved", BigDecimal.TEN, null));
        return "resolved";
    }

    private static String describe(ResponseEntity<?> entity) {
        return entity.getStatusCode().value() + " " + entity.getHeaders().getLocation() + " " + entity.getBody();
    }

    /** One of each kind of value that a payload's digest has a rule for. */
    private static List<Object> values(BigDecimal amount) {
        return List.of(
                amount,
                7L,
                0.25,
                true,
                "订单",
                new UUID(1, 2),
                LocalDate.of(2020, 2, 29),
                new Date(86_400_000),
                UnknownOutcome.REJECT,
                new byte[] {1, 2},
                new int[] {3, 4},
                Set.of("a", "b", "c"),
                Optional.of("present"),
                Optional.empty());
    }
}
