package com.example.platform;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WebSliceTest extends WebSlice {

    @Test
    void aBookingAnswersWithItsTicket() {
        assertThat(book(1, "first"))
                .hasStatus(201)
                .bodyJson()
                .extractingPath("guest")
                .isEqualTo("ann");
    }

    @Test
    void anUnknownConcertIsNotFound() {
        assertThat(book(2, "second")).hasStatus(404);
    }
}
