package io.lockonce.samples.flashsale.queued;

import io.lockonce.idempotent.StateMachine;
import io.lockonce.lock.LockTemplate;
import java.time.InstantSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.EnableScheduling;

@Configuration(proxyBeanMethods = false)
@Profile("queued")
@EnableScheduling
class QueuedSaleConfiguration {

    @Bean
    StateMachine<Order.Status> orderMachine() {
        return StateMachine.builder("order", Order.Status.class)
                .table("flash_order")
                .allow(Order.Status.UNPAID, Order.Status.PAID)
                .allow(Order.Status.UNPAID, Order.Status.CANCELLED)
                .build();
    }

    @Bean
    SnowflakeIds orderIds(LockTemplate locks, JdbcClient database) {
        return new SnowflakeIds(locks, database, InstantSource.system());
    }
}
