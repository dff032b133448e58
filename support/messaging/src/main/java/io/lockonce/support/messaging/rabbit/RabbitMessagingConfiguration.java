package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import io.lockonce.support.messaging.Broker;
import io.lockonce.support.messaging.ShutdownWatcher;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.connection.ChannelProxy;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerContainerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Role;
import org.springframework.util.ReflectionUtils;

/** Sets up what RabbitMQ listeners need. */
@AutoConfiguration
@ConditionalOnClass(RabbitListener.class)
@EnableConfigurationProperties(RabbitListenerProperties.class)
@Import(ShutdownWatcher.class)
@ImportRuntimeHints(RabbitMessagingConfiguration.Hints.class)
final class RabbitMessagingConfiguration {

    @Bean
    Broker lockonceRabbitListeners() {
        return RabbitMethod::recognise;
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static RabbitContainerPostProcessor lockonceRabbitContainers(ConfigurableListableBeanFactory beans) {
        return new RabbitContainerPostProcessor(beans);
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
            ReflectionUtils.doWithFields(
                    AbstractMessageListenerContainer.class,
                    hints.reflection()::registerField,
                    field -> RabbitContainer.FIELDS.contains(field.getName()));
            hints.proxies().registerJdkProxy(ChannelProxy.class).registerJdkProxy(Channel.class);
            hints.reflection()
                    .registerType(ChannelProxy.class, MemberCategory.INVOKE_PUBLIC_METHODS)
                    .registerType(Channel.class, MemberCategory.INVOKE_PUBLIC_METHODS);
            // Spring AMQP proxies this interface only for a container that has advice.
            Stream<Class<?>> delegate = Stream.of(AbstractMessageListenerContainer.class.getDeclaredClasses())
                    .filter(type -> type.getSimpleName().equals("ContainerDelegate"));
            for (Class<?> type : Stream.concat(delegate, Stream.of(RabbitListenerContainerFactory.class))
                    .toList()) {
                hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(type));
                hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
    }
}
