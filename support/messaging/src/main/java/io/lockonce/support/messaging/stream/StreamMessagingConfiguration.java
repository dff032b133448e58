package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.ShutdownWatcher;
import java.util.List;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cloud.stream.binder.AbstractMessageChannelBinder;
import org.springframework.cloud.stream.function.BindableFunctionProxyFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.util.ClassUtils;

/** Sets up what Spring Cloud Stream's functions need. */
@AutoConfiguration
@ConditionalOnClass(BindableFunctionProxyFactory.class)
@EnableConfigurationProperties(StreamProperties.class)
@Import(ShutdownWatcher.class)
@ImportRuntimeHints(StreamMessagingConfiguration.BinderHints.class)
final class StreamMessagingConfiguration {

    @Bean
    StreamBroker lockonceStreamListeners(ListableBeanFactory beans, StreamProperties properties) {
        return new StreamBroker(beans, properties);
    }

    /** What {@link BinderKind} and {@link InputBinding} read by name, and {@link DeadLetterProducer}'s proxy. */
    static final class BinderHints implements RuntimeHintsRegistrar {
        private static final List<String> TYPES = List.of(
                "kafka.KafkaMessageChannelBinder",
                "kafka.properties.KafkaConsumerProperties",
                "rabbit.properties.RabbitCommonProperties",
                "rabbit.properties.RabbitConsumerProperties");

        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            TYPES.forEach(name -> hints.reflection()
                    .registerTypeIfPresent(loader, BinderKind.PACKAGE + name, MemberCategory.INVOKE_PUBLIC_METHODS));
            hints.reflection()
                    .registerType(AbstractMessageChannelBinder.class, type -> type.withField(InputBinding.CUSTOMIZER))
                    .registerTypeIfPresent(
                            loader,
                            "org.springframework.integration.kafka.inbound.KafkaMessageDrivenChannelAdapter",
                            type -> type.withField(BinderKind.CONTAINER))
                    .registerTypeIfPresent(
                            loader,
                            "org.springframework.integration.amqp.inbound.AmqpInboundChannelAdapter",
                            type -> type.withField(BinderKind.CONTAINER));
            if (ClassUtils.isPresent(BinderKind.PACKAGE + "kafka.KafkaMessageChannelBinder", loader)) {
                hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(Producer.class));
                hints.reflection().registerType(Producer.class, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
    }
}
