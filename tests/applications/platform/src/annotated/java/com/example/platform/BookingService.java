package com.example.platform;

import io.lockonce.lock.spring.DistributedLock;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class BookingService {

    private final ConcertRepository concerts;
    private final BookingRepository bookings;
    private final Partners partners;

    BookingService(ConcertRepository concerts, BookingRepository bookings, Partners partners) {
        this.concerts = concerts;
        this.bookings = bookings;
        this.partners = partners;
    }

    @DistributedLock(name = "concert", key = "#concertId")
    @Transactional
    public Booking book(long concertId, String guest) {
        Concert concert = concerts.findById(concertId).orElseThrow();
        concert.takeSeat();
        return bookings.save(new Booking(concert, guest, partners.issueTicket()));
    }
}
