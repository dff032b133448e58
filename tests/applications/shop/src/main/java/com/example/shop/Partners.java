package com.example.shop;

import java.util.UUID;
import org.springframework.stereotype.Component;

/** Stands for calls to other companies, which no transaction can undo. */
@Component
class Partners {

    String bookParcel() {
        return call();
    }

    String chargeCard() {
        return call();
    }

    String call() {
        return UUID.randomUUID().toString();
    }
}
