package com.example.shop;

import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PaymentController {

    record Bill(String invoice, long cents) {}

    private final PaymentMapper payments;
    private final AuditMapper audit;
    private final Partners partners;

    PaymentController(PaymentMapper payments, AuditMapper audit, Partners partners) {
        this.payments = payments;
        this.audit = audit;
        this.partners = partners;
    }

    @PostMapping("/payments")
    public Result<Payment> pay(@RequestBody Bill bill) {
        Payment payment = new Payment();
        payment.invoice = bill.invoice();
        payment.charge = partners.chargeCard();
        payments.insert(payment);
        audit.paid(bill.invoice());
        return Result.ok(payment);
    }
}
