package com.example.platform;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;

@Entity
class Payment {

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    private String invoice;
    private String charge;

    protected Payment() {}

    Payment(String invoice) {
        this.invoice = invoice;
    }

    void settle(String charge) {
        this.charge = charge;
    }
}
