package io.lockonce.tests.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.header;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentCall;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.webmvc.error.ErrorController;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.MvcResult;
import org.springframework.test.web.servlet.request.MockHttpServletRequestBuilder;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.config.annotation.PathMatchConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Set-ups in which a request with a key could run unguarded, or be taken for another. */
class RequestGateTest {

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withUserConfiguration(Server.Base.class)
            .withPropertyValues("lockonce.idempotent.store=local", "springdoc.api-docs.enabled=false");

    private final WebApplicationContextRunner covering = runner.withPropertyValues(
            "lockonce.idempotent.http.paths=/api/**", "lockonce.idempotent.http.anonymous=true");

    @FunctionalInterface
    private interface Client {
        void send(MockMvc mvc) throws Exception;
    }

    private static void run(WebApplicationContextRunner application, Client client) {
        application.run(context ->
                client.send(MockMvcBuilders.webAppContextSetup(context).build()));
    }

    private static MockHttpServletRequestBuilder keyed(String path) {
        return post(URI.create(path)).header("Idempotency-Key", "a");
    }

    private static void assertReplayed(MockMvc mvc, MockHttpServletRequestBuilder request) throws Exception {
        mvc.perform(request).andExpect(status().isOk());
        mvc.perform(request).andExpect(header().string("Idempotent-Replayed", "true"));
    }

    @RestController
    static class Reviews {

        @PostMapping(path = "/api/review", params = "approve")
        String approve() {
            return "approved";
        }

        @PostMapping(path = "/api/review", params = "reject")
        String reject() {
            return "rejected";
        }

        @PostMapping(path = "/api/review", headers = "X-Action=escalate")
        String escalate() {
            return "escalated";
        }
    }

    @Test
    void aRequestNeverGetsTheResponseOfAnotherHandlerOnItsPath() {
        run(covering.withUserConfiguration(Reviews.class), mvc -> {
            assertReplayed(mvc, keyed("/api/review").formField("approve", "1"));
            mvc.perform(keyed("/api/review").formField("reject", "1")).andExpect(status().is(422));
            mvc.perform(keyed("/api/review").header("X-Action", "escalate")).andExpect(status().is(422));
        });
    }

    @RestController
    interface OrdersApi {

        @PostMapping("/orders")
        String order();
    }

    static class Orders implements OrdersApi {

        @Override
        @Idempotent(name = "order", required = false, anonymous = true)
        public String order() {
            return HttpContract.unique();
        }
    }

    @Test
    void anOptionalKeyIsHonouredBehindAJdkProxy() {
        run(
                runner.withUserConfiguration(Orders.class).withPropertyValues("spring.aop.proxy-target-class=false"),
                mvc -> assertReplayed(mvc, keyed("/orders")));
    }

    @RestController
    static class Limited {

        private final AtomicInteger runs = new AtomicInteger();

        @PostMapping("/api/limited")
        int limited() {
            return runs.incrementAndGet();
        }

        @PostMapping("/api/limited-future")
        CompletableFuture<Integer> limitedFuture() {
            return CompletableFuture.completedFuture(runs.incrementAndGet());
        }
    }

    /** As an aspect for time limits does. */
    static class OnAnotherThread {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor onAnotherThread() {
            MethodInterceptor advice = call -> {
                CompletableFuture<Object> result = new CompletableFuture<>();
                new Thread(() -> {
                            try {
                                result.complete(call.proceed());
                            } catch (Throwable thrown) {
                                result.completeExceptionally(thrown);
                            }
                        })
                        .start();
                try {
                    return result.get();
                } catch (ExecutionException e) {
                    throw e.getCause();
                }
            };
            NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(advice);
            advisor.setMappedName("limited*");
            advisor.setOrder(0);
            return advisor;
        }
    }

    @Test
    void aRequestThatOtherAdviceMovesToAnotherThreadDoesNotRunUnguarded() {
        run(
                covering.withUserConfiguration(Limited.class, OnAnotherThread.class)
                        .withPropertyValues("lockonce.idempotent.http.required=false"),
                mvc -> {
                    mvc.perform(keyed("/api/limited")).andExpect(status().isBadRequest());
                    MvcResult started =
                            mvc.perform(keyed("/api/limited-future")).andReturn();
                    assertThat(
                                    started.getRequest().isAsyncStarted()
                                            ? started.getAsyncResult()
                                            : started.getResolvedException())
                            .isInstanceOf(IdempotencyKeyException.class);
                    mvc.perform(post("/api/limited")).andExpect(content().string("1"));
                });
    }

    abstract static class Crud {

        @PostMapping
        String create() {
            return save();
        }

        abstract String save();
    }

    @RestController
    @RequestMapping("/api/addresses")
    static class Addresses extends Crud {

        @Override
        String save() {
            return HttpContract.unique();
        }
    }

    @RestController
    @RequestMapping("/api/customers")
    static class Customers extends Crud {

        private final Addresses addresses;

        Customers(Addresses addresses) {
            this.addresses = addresses;
        }

        @Override
        String save() {
            return addresses.create();
        }
    }

    @Test
    void anotherControllerWithTheSameInheritedHandlerIsCalledPlainly() {
        run(
                covering.withUserConfiguration(Addresses.class, Customers.class),
                mvc -> assertReplayed(mvc, keyed("/api/customers")));
    }

    @RestController
    static class Home implements ErrorController {

        @RequestMapping("/api/error")
        String error() {
            return "error";
        }

        @PostMapping("/api/contact")
        String contact() {
            return HttpContract.unique();
        }
    }

    @Test
    void anErrorControllersOwnPostHandlerIsCovered() {
        run(covering.withUserConfiguration(Home.class), mvc -> {
            assertReplayed(mvc, keyed("/api/contact"));
            mvc.perform(post("/api/error")).andExpect(content().string("error"));
        });
    }

    @RestController
    static class Coupons implements WebMvcConfigurer {

        @Override
        public void configurePathMatch(PathMatchConfigurer paths) {
            // Leaves the matching to AntPathMatcher.
            paths.setPatternParser(null);
        }

        @PostMapping("/api/coupons/{code}")
        String redeem() {
            return HttpContract.unique();
        }
    }

    @Test
    void aPathIsDecodedOnceUnderTheAntMatcher() {
        run(
                covering.withUserConfiguration(Coupons.class)
                        .withPropertyValues("lockonce.idempotent.http.exclude=/api/coupons/draft"),
                mvc -> {
                    mvc.perform(post(URI.create("/api/coupons/%64raft"))).andExpect(status().isOk());
                    mvc.perform(post(URI.create("/api/coupons/%2564raft"))).andExpect(status().isBadRequest());
                    assertReplayed(mvc, keyed("/api/coupons/10%25"));
                });
    }

    @RestController
    static class Keyless {

        private final Runnable work;

        Keyless(Runnable work) {
            this.work = work;
        }

        @PostMapping("/keyless")
        @Idempotent(name = "keyless", required = false)
        void keyless() {
            work.run();
        }
    }

    private void withoutAKey(Runnable work) {
        run(
                runner.withBean("work", Runnable.class, () -> work).withUserConfiguration(Keyless.class),
                mvc -> mvc.perform(post("/keyless")).andExpect(status().isOk()));
    }

    private static String timeOut(String outgoingKey) {
        throw new ArithmeticException(outgoingKey);
    }

    @Test
    void aStepsNameIsUsedOnceWithoutAKeyToo() {
        withoutAKey(() -> {
            IdempotentCall call = IdempotentCall.current();
            call.outside("charge", String.class, key -> key);
            assertThatThrownBy(() -> call.outside("charge", String.class, key -> key))
                    .hasMessageContaining("is used twice");
        });
    }

    @Test
    void anUnknownOutcomeIsNotSentAgainWithoutAKeyEither() {
        withoutAKey(() -> {
            IdempotentCall call = IdempotentCall.current();
            assertThatThrownBy(() -> call.outsideOnce("charge", String.class, key -> {
                        throw call.hadNoEffect(new ArithmeticException("no connection"));
                    }))
                    .hasMessage("no connection");
            Throwable timedOut =
                    catchThrowable(() -> call.outsideOnce("charge", String.class, RequestGateTest::timeOut));
            assertThat(timedOut).isInstanceOf(ArithmeticException.class);

            assertThatThrownBy(() -> call.outsideOnce("charge", String.class, key -> "sent again"))
                    .isInstanceOf(IdempotencyOutcomeUnknownException.class);
            assertThat(call.outsideOnce("charge", String.class, key -> "sent again", (key, began) -> Optional.of(key)))
                    .isEqualTo(timedOut.getMessage());
        });
    }
}
