package io.lockonce.samples.orders;

import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.samples.orders.Order.Status;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.kafka.annotation.BackOff;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.support.converter.RecordMessageConverter;
import org.springframework.kafka.support.converter.StringJacksonJsonMessageConverter;
import org.springframework.stereotype.Component;

/** Follows an order from payment to delivery, through events that come repeatedly and in any order. */
@Component
@Profile("kafka")
class OrderEventListener {
    private final JdbcClient database;

    OrderEventListener(JdbcClient database) {
        this.database = database;
    }

    @Bean
    static StateMachine<Status> orderMachine() {
        return StateMachine.builder("order", Status.class)
                .table("orders")
                .allow(Status.CREATED, Status.CHECKED_OUT)
                .allow(Status.CHECKED_OUT, Status.PAID)
                .allow(Status.PAID, Status.PACKED)
                .allow(Status.PACKED, Status.SHIPPED)
                .allow(Status.SHIPPED, Status.DELIVERED)
                .build();
    }

    @Bean
    static RecordMessageConverter jsonEvents() {
        return new StringJacksonJsonMessageConverter();
    }

    /** An event that comes too early waits in the retry topic. After a minute it goes to the dead-letter topic. */
    @RetryableTopic(attempts = "60", backOff = @BackOff(delay = 1000))
    @KafkaListener(topics = "order-events", groupId = "orders")
    @IdempotentTransition(machine = "order", id = "#event.orderId", to = "#event.step")
    void on(OrderEvent event) {
        database.sql("INSERT INTO notification (order_id, step) VALUES (?, ?)")
                .params(event.orderId(), event.step().name())
                .update();
    }
}
