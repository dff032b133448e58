package com.example.platform;

import java.util.UUID;
import org.springframework.stereotype.Component;

/** Stands for calls to other companies, which no transaction can undo. */
@Component
class Partners {

    static class UnavailableException extends RuntimeException {}

    String issueTicket() {
        return call();
    }

    String chargeCard() {
        return call();
    }

    String call() {
        return UUID.randomUUID().toString();
    }
}
