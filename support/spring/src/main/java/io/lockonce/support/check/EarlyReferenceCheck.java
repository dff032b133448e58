package io.lockonce.support.check;

import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.List;
import org.springframework.util.ClassUtils;

/**
 * Refuses a listener or job that is injected early, in a circular reference. Spring then passes the bean without its
 * proxy to later post-processors, so schedulers and listener containers would call it without advice.
 */
final class EarlyReferenceCheck {

    private static final String ROCKET = "org.apache.rocketmq.spring.annotation.RocketMQMessageListener";

    /** An {@code @EventListener} is not among them, because its bean is looked up for each event. */
    private static final List<String> HOLD_THEIR_BEAN = List.of(
            "org.springframework.scheduling.annotation.Scheduled",
            "org.springframework.kafka.annotation.KafkaListener",
            "org.springframework.kafka.annotation.KafkaHandler",
            "org.springframework.kafka.annotation.DltHandler",
            "org.springframework.jms.annotation.JmsListener",
            "org.springframework.amqp.rabbit.annotation.RabbitListener",
            "org.springframework.amqp.rabbit.annotation.RabbitHandler",
            "org.springframework.pulsar.annotation.PulsarListener",
            "io.awspring.cloud.sqs.annotation.SqsListener");

    private EarlyReferenceCheck() {}

    static void check(String beanName, AdvisedMethod method, Class<? extends Annotation> annotation) {
        String container = HOLD_THEIR_BEAN.stream()
                .filter(method.methodAnnotations()::isPresent)
                .findFirst()
                .orElse(null);
        if (method.method().getName().equals("onMessage")
                && method.classAnnotations().isPresent(ROCKET)) {
            container = ROCKET;
        }
        if (container != null) {
            throw method.refuse(
                    annotation,
                    "would be ignored, because the bean '" + beanName + "' is part of a circular reference, in which @"
                            + ClassUtils.getShortName(container) + " gets it without its proxy.",
                    "Add @Lazy where the bean is injected into itself, or into a bean that it depends on.");
        }
    }
}
