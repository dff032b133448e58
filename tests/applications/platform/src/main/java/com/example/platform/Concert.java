package com.example.platform;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.List;

@Entity
class Concert {

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    private String title;
    private int seats;

    @OneToMany(mappedBy = "concert")
    private List<Booking> bookings = new ArrayList<>();

    protected Concert() {}

    Concert(String title, int seats) {
        this.title = title;
        this.seats = seats;
    }

    Long id() {
        return id;
    }

    String title() {
        return title;
    }

    int seats() {
        return seats;
    }

    List<Booking> bookings() {
        return bookings;
    }

    void takeSeat() {
        if (seats == 0) {
            throw new SoldOutException();
        }
        seats--;
    }
}
