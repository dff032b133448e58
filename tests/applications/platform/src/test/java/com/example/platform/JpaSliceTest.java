package com.example.platform;

import static org.assertj.core.api.Assertions.assertThat;

import com.example.fixtures.Teardown;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.jdbc.test.autoconfigure.AutoConfigureTestDatabase;
import org.springframework.boot.jpa.test.autoconfigure.TestEntityManager;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

@DataJpaTest
@AutoConfigureTestDatabase(replace = AutoConfigureTestDatabase.Replace.NONE)
@Import({BookingService.class, Partners.class})
@ExtendWith(Teardown.class)
class JpaSliceTest {

    @DynamicPropertySource
    static void connect(DynamicPropertyRegistry properties) {
        String url = Database.newUrl();
        properties.add("DATABASE_URL", () -> url);
    }

    @Test
    void aBookingTakesASeat(@Autowired TestEntityManager entities, @Autowired BookingService bookings) {
        long id = entities.persist(new Concert("Spring Sonata", 5)).id();

        bookings.book(id, "ann");
        entities.flush();
        entities.clear();

        Concert concert = entities.find(Concert.class, id);
        assertThat(concert.seats()).isEqualTo(4);
        assertThat(concert.bookings()).extracting(Booking::guest).containsExactly("ann");
    }
}
