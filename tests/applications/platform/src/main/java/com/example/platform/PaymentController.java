package com.example.platform;

import com.example.platform.PaymentService.Bill;
import com.example.platform.PaymentService.Receipt;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PaymentController {

    private final PaymentService payments;

    PaymentController(PaymentService payments) {
        this.payments = payments;
    }

    @PostMapping("/payments")
    Receipt pay(@RequestBody Bill bill) {
        return payments.pay(bill);
    }
}
