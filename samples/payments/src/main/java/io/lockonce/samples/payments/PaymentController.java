package io.lockonce.samples.payments;

import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClientException;

@RestController
class PaymentController {

    private final Checkout checkout;

    PaymentController(Checkout checkout) {
        this.checkout = checkout;
    }

    /** A real shop takes the price from its own tables, and not from the buyer. */
    @PostMapping("/payments")
    Receipt pay(@RequestBody Order order) {
        return checkout.pay(order);
    }

    @ExceptionHandler(RestClientException.class)
    ProblemDetail noAnswer() {
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.SERVICE_UNAVAILABLE, "The payment is not finished. Send the same order again.");
    }
}
