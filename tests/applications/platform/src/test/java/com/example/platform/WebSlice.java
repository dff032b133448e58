package com.example.platform;

import static org.mockito.BDDMockito.given;
import static org.springframework.security.test.web.servlet.request.SecurityMockMvcRequestPostProcessors.jwt;

import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.springframework.test.web.servlet.assertj.MvcTestResult;

/** The booking controller alone, with no server behind it. */
@WebMvcTest(BookingController.class)
abstract class WebSlice {

    @Autowired
    MockMvcTester mvc;

    @MockitoBean
    ConcertRepository concerts;

    @MockitoBean
    BookingService bookings;

    @DynamicPropertySource
    static void trustTheTestsTokens(DynamicPropertyRegistry properties) {
        properties.add("JWT_PUBLIC_KEY", TokenIssuer.INSTANCE::publicKeyLocation);
    }

    @BeforeEach
    void offerOneConcert() {
        Concert concert = new Concert("Spring Sonata", 5);
        given(concerts.findById(1L)).willReturn(Optional.of(concert));
        given(bookings.book(1, "ann"))
                .willAnswer(
                        call -> new Booking(concert, "ann", UUID.randomUUID().toString()));
    }

    MvcTestResult book(long concert, String key) {
        return mvc.post()
                .uri("/concerts/{id}/bookings", concert)
                .header("Idempotency-Key", key)
                .with(jwt().jwt(token -> token.subject("ann")))
                .exchange();
    }
}
