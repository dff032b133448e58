package io.lockonce.samples.payments;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentCall;
import java.time.Instant;
import org.springframework.stereotype.Service;

/** Takes a payment. After a crash, a retry goes on from the first unfinished step. */
@Service
class Checkout {

    private final Orders orders;
    private final Stock stock;
    private final ProviderClient provider;
    private final Bookings bookings;

    Checkout(Orders orders, Stock stock, ProviderClient provider, Bookings bookings) {
        this.orders = orders;
        this.stock = stock;
        this.provider = provider;
        this.bookings = bookings;
    }

    /** The key is shared, because {@link AbandonedPayments} has neither the buyer's cookies nor their log-in. */
    @Idempotent(
            name = "pay",
            key = "#order.number",
            shared = true,
            transactional = false,
            recordFor = CardDeclinedException.class)
    public Receipt pay(Order order) {
        IdempotentCall call = IdempotentCall.current();
        call.local("reserve", () -> {
            orders.save(order);
            stock.reserve(order);
        });
        try {
            // A real shop needs only the one for its own provider.
            String charge = provider.takesKeys() ? chargeWithKey(call, order) : chargeWithLookUp(call, order);
            return call.local("book", Receipt.class, () -> bookings.book(order, charge));
        } catch (CardDeclinedException declined) {
            call.local("release", () -> stock.release(order));
            throw declined;
        }
    }

    private String chargeWithKey(IdempotentCall call, Order order) {
        return call.outside("charge", String.class, key -> provider.chargeWithKey(order, key));
    }

    private String chargeWithLookUp(IdempotentCall call, Order order) {
        // Fixed before the step begins, so that no pause of this JVM can move it past what the look-up waits for.
        Instant deadline = provider.deadlineFrom(Instant.now());
        return call.outsideOnce(
                "charge",
                String.class,
                reference -> provider.chargeWithDeadline(order, reference, deadline),
                (reference, began) -> provider.find(reference, provider.deadlineFrom(began)));
    }
}
