package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.messaging.Broker;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

/** Sets up what RocketMQ listeners need. */
@AutoConfiguration
final class RocketMessagingConfiguration {

    @Bean
    Broker lockonceRocketListeners() {
        return RocketMethod::recognise;
    }
}
