package io.lockonce.tests.http;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import io.lockonce.test.spring.InMemoryLockonce;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.web.servlet.MockMvc;

/** A slice that lacks the controllers of one pattern. Its settings also make the key optional. */
@WebMvcTest(properties = {"lockonce.idempotent.http.paths=/orders,/api/**", "lockonce.idempotent.http.required=false"})
@ContextConfiguration(classes = StartUpTest.Orders.class)
@InMemoryLockonce
class SliceTest {

    @Autowired
    MockMvc mvc;

    @Test
    void onlyARequestWithAKeyIsGuardedAndSoNeedsAUser() throws Exception {
        mvc.perform(post("/orders")).andExpect(status().isOk());
        mvc.perform(post("/orders").header("Idempotency-Key", "a")).andExpect(status().isForbidden());
    }
}
