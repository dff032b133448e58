package io.lockonce.samples.payments;

import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.UnfinishedCall;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * Finishes the payments whose buyers have stopped retrying, because they may have been charged. It needs no lock: a
 * second instance, or a buyer who comes back, is only another retry.
 */
@Component
class AbandonedPayments {

    private static final Logger log = LoggerFactory.getLogger(AbandonedPayments.class);
    private static final int PAGE = 100;

    private final IdempotencyTemplate idempotency;
    private final Orders orders;
    private final Checkout checkout;
    private final Duration age;

    AbandonedPayments(
            IdempotencyTemplate idempotency,
            Orders orders,
            Checkout checkout,
            @Value("${payments.abandoned-after}") Duration age) {
        this.idempotency = idempotency;
        this.orders = orders;
        this.checkout = checkout;
        this.age = age;
    }

    @Scheduled(fixedDelayString = "${payments.abandoned-after}")
    void finishAll() {
        List<UnfinishedCall> page = idempotency.unknownOutcomes("pay", age, null, PAGE);
        while (!page.isEmpty()) {
            page.forEach(call -> finish(Objects.requireNonNull(call.key())));
            page = idempotency.unknownOutcomes(
                    "pay", age, page.get(page.size() - 1).id(), PAGE);
        }
    }

    private void finish(String number) {
        try {
            checkout.pay(orders.load(number));
            log.info("Abandoned order {} is paid", number);
        } catch (CardDeclinedException declined) {
            log.info("Abandoned order {} is declined", number);
        } catch (RuntimeException e) {
            log.warn("Abandoned order {} is still unfinished, and the next run tries again", number, e);
        }
    }
}
