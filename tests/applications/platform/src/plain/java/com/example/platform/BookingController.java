package com.example.platform;

import java.security.Principal;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class BookingController {

    record Ticket(String concert, String guest, String number) {}

    private final ConcertRepository concerts;
    private final BookingService bookings;

    BookingController(ConcertRepository concerts, BookingService bookings) {
        this.concerts = concerts;
        this.bookings = bookings;
    }

    @PostMapping("/concerts/{id}/bookings")
    @ResponseStatus(HttpStatus.CREATED)
    public Ticket book(@PathVariable long id, Principal guest) {
        // The request's session keeps this concert, with the seats that it has now, and gives it to the service.
        Concert concert = concerts.findById(id).orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        Booking booking = bookings.book(id, guest.getName());
        return new Ticket(concert.title(), booking.guest(), booking.ticket());
    }
}
