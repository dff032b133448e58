package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;

import io.lockonce.lock.LockTimeoutException;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.javapoet.ClassName;

class LockHintsTest {

    record Order(long id) {}

    static class Patient {
        private void later(Order order, LockTimeoutException timeout) {}

        private void unrelated() {}
    }

    static class Shop extends Patient {
        @DistributedLock(key = "#order.id", onTimeout = OnTimeout.FALLBACK, fallback = "later")
        public void pay(Order order) {}
    }

    @Test
    void aheadOfTimeProcessingKeepsTheKeyAndTheFallback() {
        var generation = new DefaultGenerationContext(
                new NameGenerator(ClassName.get(getClass())), new InMemoryGeneratedFiles());
        try (var context = new AnnotationConfigApplicationContext()) {
            context.register(LockAutoConfiguration.class, Shop.class);
            new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
        }

        RuntimeHints hints = generation.getRuntimeHints();
        assertThat(hints)
                .matches(reflection().onMethodInvocation(Order.class, "id"))
                .matches(reflection().onFieldAccess(SpelNodeImpl.class, "children"))
                .matches(reflection().onMethodInvocation(Patient.class, "later"));
        assertThat(reflection().onMethodInvocation(Patient.class, "unrelated")).rejects(hints);
    }
}
