package com.example.platform;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;

@Entity
class Booking {

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    @ManyToOne(fetch = FetchType.LAZY)
    private Concert concert;

    private String guest;
    private String ticket;

    protected Booking() {}

    Booking(Concert concert, String guest, String ticket) {
        this.concert = concert;
        this.guest = guest;
        this.ticket = ticket;
    }

    String guest() {
        return guest;
    }

    String ticket() {
        return ticket;
    }
}
