package io.lockonce.listener.faults;

import io.lockonce.idempotent.StateMachine;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** The Spring Boot application that holds a broker's listeners, in a JVM of its own. */
@EnableAutoConfiguration
@Import(Ledger.class)
public class ConsumerApplication {

    @Bean
    StateMachine<String> orderMachine() {
        return StateMachine.builder("order", String.class)
                .table("orders")
                .allow("created", "paid")
                .allow("paid", "shipped")
                .allow("shipped", "delivered")
                .build();
    }

    public static void main(String[] arguments) {
        SpringApplication.run(ConsumerApplication.class, arguments);
    }
}
