package com.example.platform;

import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class PaymentService {

    record Bill(String invoice, long cents) {}

    record Receipt(String state, String charge) {}

    private final PaymentRepository payments;
    private final Partners partners;

    PaymentService(PaymentRepository payments, Partners partners) {
        this.payments = payments;
        this.partners = partners;
    }

    @CircuitBreaker(name = "cards", fallbackMethod = "tryLater")
    @Transactional
    public Receipt pay(Bill bill) {
        Payment payment = payments.save(new Payment(bill.invoice()));
        String charge = partners.chargeCard();
        payment.settle(charge);
        return new Receipt("PAID", charge);
    }

    Receipt tryLater(Bill bill, Partners.UnavailableException e) {
        return new Receipt("TRY_LATER", null);
    }
}
