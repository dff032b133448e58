package io.lockonce.docs;

import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.jdbc.Fence;
import java.net.ConnectException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/** The application that the docs imagine: what their code may name without declaring it. It never runs. */
abstract class Imagined {

    static final String IMPORTS = """
            io.lockonce.idempotent.*
            io.lockonce.lock.*
            io.lockonce.lock.spring.*
            java.time.*
            java.util.*
            java.util.concurrent.*
            com.baomidou.lock.annotation.Lock4j
            net.javacrumbs.shedlock.spring.annotation.SchedulerLock
            org.apache.rocketmq.common.message.MessageExt
            org.apache.rocketmq.spring.annotation.RocketMQMessageListener
            org.apache.rocketmq.spring.core.RocketMQListener
            org.springframework.amqp.rabbit.annotation.RabbitListener
            org.springframework.beans.factory.annotation.Autowired
            org.springframework.context.annotation.Bean
            org.springframework.context.annotation.Configuration
            org.springframework.http.ResponseEntity
            org.springframework.jms.annotation.JmsListener
            org.springframework.kafka.annotation.*
            org.springframework.kafka.core.KafkaTemplate
            org.springframework.kafka.listener.*
            org.springframework.messaging.handler.annotation.Header
            org.springframework.scheduling.annotation.Scheduled
            org.springframework.stereotype.*
            org.springframework.transaction.annotation.*
            org.springframework.web.bind.annotation.*
            org.springframework.web.context.request.*
            org.springframework.web.filter.reactive.ServerWebExchangeContextFilter
            reactor.core.publisher.*
            static io.lockonce.docs.Imagined.Status.*
            """;

    LockTemplate locks;
    LockRequest request;
    AsyncLockHandle leadership;
    Fence fence;
    IdempotencyTemplate idempotency;
    StateMachine<Status> machine;

    Ledger ledger;
    Gateway gateway;
    Orders orders;
    Prices prices;
    Stock stock;
    Provider provider;
    Bank bank;

    Order order;
    Cart cart;
    Notice notice;
    PriceEvent event;
    long id;
    String sku;
    long version;

    abstract Receipt checkOut(Cart cart);

    abstract Receipt book(Notice notice);

    enum Status {
        CREATED,
        PAID,
        SHIPPED,
        CANCELLED
    }

    record Order(long id, String number) {}

    record NewOrder(String orderNo) {}

    record Cart() {}

    record Receipt() {}

    record Sale() {}

    record Payment(String id, long cents) {}

    record NewPayment() {}

    record Notice(long orderId) {}

    record Change(long id, long version) {}

    record PriceEvent(String sku, long version) {}

    record R<T>(boolean isSuccess) {}

    interface Ledger {
        Receipt post(Order order, long fencingToken);

        Receipt book(Order order, String charge);
    }

    interface Stock {
        void reserve(Order order);
    }

    interface Provider {
        String charge(Order order, String key);
    }

    interface Bank {
        String transfer(Order order, String reference) throws ConnectException;

        Optional<String> find(String reference);
    }

    interface Bookings {
        void add(Payment payment);
    }

    interface Gateway {
        CompletableFuture<Receipt> charge(Order order);

        Mono<Receipt> send(Order order, long fencingToken);
    }

    interface Orders {
        Receipt create(Order order);

        Mono<Receipt> createLater(Order order);

        Receipt pay(Order order);
    }

    interface Prices {
        PriceEvent save(PriceEvent event);
    }
}
