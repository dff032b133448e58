package io.lockonce.support.messaging.jms;

import io.lockonce.support.messaging.Broker;
import io.lockonce.support.messaging.ShutdownWatcher;
import jakarta.jms.Message;
import org.jspecify.annotations.Nullable;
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
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.JmsListenerContainerFactory;
import org.springframework.jms.listener.AbstractPollingMessageListenerContainer;
import org.springframework.util.ReflectionUtils;

/** Sets up what JMS listeners need. */
@AutoConfiguration
@ConditionalOnClass({JmsListener.class, Message.class})
@EnableConfigurationProperties(JmsListenerProperties.class)
@Import(ShutdownWatcher.class)
@ImportRuntimeHints(JmsMessagingConfiguration.Hints.class)
final class JmsMessagingConfiguration {

    @Bean
    Broker lockonceJmsListeners() {
        return JmsMethod::recognise;
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static JmsContainerPostProcessor lockonceJmsContainers(ConfigurableListableBeanFactory beans) {
        return new JmsContainerPostProcessor(beans);
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
            ReflectionUtils.doWithFields(
                    AbstractPollingMessageListenerContainer.class,
                    hints.reflection()::registerField,
                    field -> field.getName().equals(JmsContainer.TRANSACTION_MANAGER));
            hints.proxies()
                    .registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(JmsListenerContainerFactory.class));
            hints.reflection().registerType(JmsListenerContainerFactory.class, MemberCategory.INVOKE_PUBLIC_METHODS);
            for (Class<?> type : JmsProxies.TYPES) {
                hints.proxies().registerJdkProxy(type);
                hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
    }
}
