package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.invoker.HttpExchangeAdapter;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/** An idempotent method keeps its record however it is called, or start-up fails. */
class ProxyBypassTest {

    static class Payments {
        @Idempotent(name = "pay", key = "#order")
        public String pay(String order, int amount) {
            return UUID.randomUUID().toString();
        }
    }

    static class Batch extends Payments {
        public void payAll(List<String> orders) {
            orders.forEach(order -> pay(order, 1));
        }
    }

    static class OtherKind extends Payments {
        @IdempotentSubmit(name = "pay", anonymous = true)
        public String submit(String order) {
            return pay(order, 1);
        }
    }

    static class Overload extends Payments {
        @Idempotent(name = "pay", key = "#order")
        public String pay(String order) {
            return pay(order, 1);
        }
    }

    static class ListenerInACycle {
        @Autowired
        @Nullable
        ListenerInACycle self;

        @KafkaListener(topics = "orders")
        @Idempotent(name = "book", key = "#order")
        public void book(String order) {}
    }

    interface Gateway {
        @PostExchange("/charges")
        @Idempotent(name = "charge", key = "#order")
        String charge(@RequestParam("order") String order);
    }

    static class Clients {
        @Bean
        Gateway gateway() {
            HttpExchangeAdapter server = (HttpExchangeAdapter) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {HttpExchangeAdapter.class},
                    (proxy, method, arguments) -> method.getReturnType() == boolean.class
                            ? (Object) false
                            : UUID.randomUUID().toString());
            return HttpServiceProxyFactory.builderFor(server).build().createClient(Gateway.class);
        }
    }

    @Test
    void aCallThroughThisStopsStartUp() {
        assertThat(Causes.ofRefusal(App.of(Batch.class))).contains("@Idempotent", "Batch.payAll", "through this");
    }

    @Test
    void anotherKindOfTheSameNameIsNotTheSameOperation() {
        assertThat(Causes.ofRefusal(App.of(OtherKind.class))).contains("OtherKind.submit", "through this");
    }

    @Test
    void anOverloadMayDelegate() {
        try (App app = App.of(Overload.class).start()) {
            Overload payments = app.bean(Overload.class);

            assertThat(payments.pay("a")).isEqualTo(payments.pay("a"));
        }
    }

    @Test
    void aKafkaListenerInACycleIsRefused() {
        assertThat(Causes.ofRefusal(App.of(ListenerInACycle.class)
                        .kafkaWithoutBroker()
                        .set("spring.main.allow-circular-references=true")))
                .contains("@KafkaListener", "@Lazy");
    }

    @Test
    void anHttpInterfaceClientSendsOnce() {
        try (App app = App.of(Clients.class).start()) {
            Gateway gateway = app.bean(Gateway.class);

            assertThat(gateway.charge("a")).isEqualTo(gateway.charge("a")).isNotEqualTo(gateway.charge("b"));
        }
    }
}
