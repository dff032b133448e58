package com.example.platform;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.test.spring.InMemoryLockonce;
import org.junit.jupiter.api.Test;

@InMemoryLockonce
class InMemoryWebSliceTest extends WebSlice {

    @Test
    void aRepeatedBookingIsReplayed() throws Exception {
        String first = book(1, "repeated").getResponse().getContentAsString();

        assertThat(book(1, "repeated"))
                .hasStatus(201)
                .hasHeader("Idempotent-Replayed", "true")
                .hasBodyTextEqualTo(first);
    }
}
