package io.lockonce.idempotent.internal.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.http.ResponseEntity;
import org.springframework.javapoet.ClassName;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;

class IdempotencyHintsTest {

    sealed interface Means permits Card {}

    record Card(String number) implements Means {}

    record Line(int amount) {}

    static class Request {
        private Line[] lines;
    }

    static class Payment<T extends Comparable<T>> extends Request {
        private Map<String, Means> means;
        private Payment<T> earlier;
        private T order;
    }

    record Fee(int cents) {}

    static class Receipt {
        private List<Fee> fees;
    }

    record Summary(String text) {}

    static class Summaries {
        public Summary of(String id) {
            return new Summary(id);
        }
    }

    static class Payments {
        @Idempotent(name = "pay", key = "#id", transactional = false)
        public CompletableFuture<ResponseEntity<Receipt>> pay(String id, Payment<?> payment) {
            return new CompletableFuture<>();
        }

        @IdempotentSubmit(name = "note", payload = "@summaries.of(#id)")
        public void note(String id) {}
    }

    private static final RuntimeHints HINTS = processAheadOfTime();

    @Test
    void keepsEveryFieldThatAPayloadIsComparedBy() {
        assertThat(HINTS)
                .matches(reflection().onFieldAccess(Payment.class, "means"))
                .matches(reflection().onFieldAccess(Request.class, "lines"))
                .matches(reflection().onFieldAccess(Line.class, "amount"))
                .matches(reflection().onFieldAccess(Card.class, "number"))
                .matches(reflection().onFieldAccess(Summary.class, "text"));
    }

    @Test
    void keepsWhatStoresAndRestoresAResult() throws ClassNotFoundException {
        Class<?> page = Class.forName("io.lockonce.idempotent.web.ViewFormat$Page");
        for (Class<?> type : List.of(Receipt.class, Fee.class, page)) {
            assertThat(HINTS)
                    .matches(reflection().onType(type).withMemberCategory(MemberCategory.INVOKE_DECLARED_CONSTRUCTORS));
        }
        assertThat(HINTS)
                .matches(reflection().onFieldAccess(Receipt.class, "fees"))
                .matches(reflection().onMethodInvocation(Fee.class, "cents"));
    }

    @Test
    void keepsTheDataSourceOfATransactionManager() {
        assertThat(HINTS).matches(reflection().onMethodInvocation(DataSourceTransactionManager.class, "getDataSource"));
    }

    private static RuntimeHints processAheadOfTime() {
        var generation = new DefaultGenerationContext(
                new NameGenerator(ClassName.get(IdempotencyHintsTest.class)), new InMemoryGeneratedFiles());
        try (var context = new AnnotationConfigApplicationContext()) {
            context.register(IdempotencyAutoConfiguration.class, Payments.class);
            context.registerBean("summaries", Summaries.class);
            new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
        }
        return generation.getRuntimeHints();
    }
}
