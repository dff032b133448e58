package io.lockonce.support.messaging.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.FieldHint;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.TypeHint;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DeliveryAttemptAware;

class KafkaRuntimeHintsTest {
    private final RuntimeHints hints = new RuntimeHints();

    @BeforeEach
    void register() {
        new KafkaRuntimeHints().registerHints(hints, getClass().getClassLoader());
    }

    @Test
    void keepsTheProxiesAroundTheErrorHandlers() {
        for (Class<?> type : List.of(CommonErrorHandler.class, AfterRollbackProcessor.class)) {
            assertThat(hints)
                    .matches(proxies()
                            .forInterfaces(AopProxyUtils.completeJdkProxyInterfaces(type, DeliveryAttemptAware.class)));
        }
    }

    @Test
    void namesOnlyFieldsThatSpringKafkaHas() throws ReflectiveOperationException {
        List<TypeHint> owners = hints.reflection()
                .typeHints()
                .filter(hint -> hint.fields().findAny().isPresent())
                .toList();

        assertThat(owners).hasSize(12);
        for (TypeHint owner : owners) {
            assertThat(Class.forName(owner.getType().getName()))
                    .hasDeclaredFields(owner.fields().map(FieldHint::getName).toArray(String[]::new));
        }
    }
}
