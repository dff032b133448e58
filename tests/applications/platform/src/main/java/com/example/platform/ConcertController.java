package com.example.platform;

import java.util.List;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ConcertController {

    private final ConcertRepository concerts;

    ConcertController(ConcertRepository concerts) {
        this.concerts = concerts;
    }

    @Cacheable("titles")
    @GetMapping("/concerts/{id}/title")
    public String title(@PathVariable long id) {
        return concerts.findById(id).orElseThrow().title();
    }

    /** Loads the bookings outside any transaction, which needs open-in-view. */
    @GetMapping("/concerts/{id}/guests")
    public List<String> guests(@PathVariable long id) {
        return concerts.findById(id).orElseThrow().bookings().stream()
                .map(Booking::guest)
                .toList();
    }
}
