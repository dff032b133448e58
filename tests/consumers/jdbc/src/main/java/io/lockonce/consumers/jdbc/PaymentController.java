package io.lockonce.consumers.jdbc;

import io.lockonce.consumers.jdbc.Payments.Payment;
import io.lockonce.consumers.jdbc.Payments.Receipt;
import io.lockonce.idempotent.Idempotent;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PaymentController {

    private final Payments payments;

    PaymentController(Payments payments) {
        this.payments = payments;
    }

    @PostMapping("/payments")
    @Idempotent(name = "pay", anonymous = true)
    public ResponseEntity<Receipt> pay(@RequestBody Payment payment) {
        return charge(payment);
    }

    @PostMapping("/later-payments")
    @Idempotent(name = "pay-later", anonymous = true, transactional = false)
    public CompletableFuture<ResponseEntity<Receipt>> payLater(@RequestBody Payment payment) {
        return CompletableFuture.supplyAsync(() -> charge(payment));
    }

    private ResponseEntity<Receipt> charge(Payment payment) {
        Receipt receipt = payments.charge(payment);
        return ResponseEntity.created(URI.create("/receipts/" + receipt.number()))
                .body(receipt);
    }
}
