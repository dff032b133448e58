package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.messaging.Broker;
import io.lockonce.support.messaging.ShutdownWatcher;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Role;

/** Sets up what RocketMQ listeners need, for each client that is present. */
@AutoConfiguration
final class RocketMessagingConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(DefaultMQPushConsumer.class)
    @Import(ShutdownWatcher.class)
    @ImportRuntimeHints(ClassicHints.class)
    static final class ClassicClient {
        private ClassicClient() {}

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static ClassicBroker lockonceClassicRocketListeners() {
            return new ClassicBroker();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({DefaultMQPushConsumer.class, DefaultRocketMQListenerContainer.class})
    static final class ClassicStarter {
        private ClassicStarter() {}

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static StarterContainerRegistrar lockonceRocketContainers(ClassicBroker broker) {
            return new StarterContainerRegistrar(broker);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MessageView.class)
    @Import(ShutdownWatcher.class)
    static final class GrpcClient {
        @Bean
        Broker lockonceGrpcRocketListeners() {
            return GrpcMethod::recognise;
        }
    }

    static final class ClassicHints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.reflection().registerType(DefaultMQPushConsumer.class, MemberCategory.INVOKE_PUBLIC_METHODS);
            hints.reflection()
                    .registerTypeIfPresent(
                            loader,
                            "org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer",
                            MemberCategory.INVOKE_DECLARED_METHODS);
        }
    }
}
