package io.lockonce.idempotent.internal.listener.rocketmq;

import io.lockonce.idempotent.internal.advice.EntryPoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

/** Sets up what RocketMQ listeners need. */
@AutoConfiguration
final class IdempotencyRocketMqConfiguration {

    @Bean
    EntryPoint.Finder lockonceRocketListeners() {
        return RocketMethod::recognise;
    }
}
