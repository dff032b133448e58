package io.lockonce.slices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.test.spring.InMemoryLockonce;
import io.lockonce.test.spring.TestLocks;
import java.util.UUID;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Spring Boot's test slices, in an application that has no name and names no store. */
class SliceTest {

    @SpringBootConfiguration
    @EnableAutoConfiguration
    static class Shop {}

    @RestController
    static class Payments {

        @PostMapping("/pay")
        @Idempotent(name = "pay", anonymous = true)
        public String pay() {
            return UUID.randomUUID().toString();
        }

        @PostMapping("/reserve")
        @DistributedLock(name = "stock", waitTime = "0")
        public void reserve() {}
    }

    @RestController
    static class ReactivePayments {

        @PostMapping("/pay")
        @Idempotent(name = "pay", store = "redis", anonymous = true)
        public Mono<String> pay() {
            return Mono.fromSupplier(() -> UUID.randomUUID().toString());
        }
    }

    static class Billing {

        @Idempotent(name = "bill", key = "#order")
        @DistributedLock(name = "bill", key = "#order", waitTime = "0")
        public UUID bill(long order) {
            return UUID.randomUUID();
        }
    }

    private static MockHttpServletResponse pay(MockMvc mvc) throws Exception {
        return mvc.perform(post("/pay").header("Idempotency-Key", "k"))
                .andReturn()
                .getResponse();
    }

    @Nested
    @WebMvcTest
    @InMemoryLockonce
    @Import(Payments.class)
    class Mvc {

        @RepeatedTest(2)
        void aDuplicateIsReplayedAndTheNextTestBeginsAfresh(@Autowired MockMvc mvc) throws Exception {
            MockHttpServletResponse first = pay(mvc);
            MockHttpServletResponse second = pay(mvc);

            assertThat(second.getContentAsString()).isEqualTo(first.getContentAsString());
            assertThat(second.getHeaderNames())
                    .hasSizeGreaterThan(first.getHeaderNames().size());
        }

        @Test
        void aTakenLockIsAConflict(@Autowired MockMvc mvc, @Autowired TestLocks locks) throws Exception {
            locks.holdAsRival("stock");

            assertThat(mvc.perform(post("/reserve")).andReturn().getResponse().getStatus())
                    .isEqualTo(409);
        }
    }

    @Nested
    @WebMvcTest
    @Import(Payments.class)
    class MvcWithoutTheAnnotation {

        @Test
        void theSliceHasNothingOfLockonce(@Autowired MockMvc mvc, @Autowired ApplicationContext context)
                throws Exception {
            assertThat(pay(mvc).getContentAsString()).isNotEqualTo(pay(mvc).getContentAsString());
            assertThat(context.getBeanDefinitionNames()).noneMatch(name -> name.startsWith("lockonce"));
        }
    }

    @Nested
    @WebFluxTest
    @InMemoryLockonce
    @Import(ReactivePayments.class)
    class WebFlux {

        @Test
        void aDuplicateIsReplayed(@Autowired WebTestClient client) {
            assertThat(pay(client)).isEqualTo(pay(client));
        }

        private String pay(WebTestClient client) {
            return client.post()
                    .uri("/pay")
                    .header("Idempotency-Key", "k")
                    .exchange()
                    .expectStatus()
                    .isOk()
                    .expectBody(String.class)
                    .returnResult()
                    .getResponseBody();
        }
    }

    interface DatabaseSlice {

        @Test
        default void aDuplicateIsReplayedAndALockExcludes(@Autowired Billing billing, @Autowired TestLocks locks) {
            assertThat(billing.bill(1)).isEqualTo(billing.bill(1));

            locks.holdAsRival("bill:2");
            assertThatThrownBy(() -> billing.bill(2)).isInstanceOf(LockTimeoutException.class);
        }
    }

    @Nested
    @JdbcTest
    @InMemoryLockonce
    @Import(Billing.class)
    class Jdbc implements DatabaseSlice {}

    @Nested
    @DataJpaTest
    @InMemoryLockonce
    @Import(Billing.class)
    class Jpa implements DatabaseSlice {}
}
