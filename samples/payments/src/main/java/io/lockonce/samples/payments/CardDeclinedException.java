package io.lockonce.samples.payments;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;

@ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
class CardDeclinedException extends RuntimeException {

    private static final long serialVersionUID = 1;
}
