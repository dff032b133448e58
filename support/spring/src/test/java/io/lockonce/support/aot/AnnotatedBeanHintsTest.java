package io.lockonce.support.aot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;

import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.MapPropertySource;
import org.springframework.javapoet.ClassName;
import org.springframework.util.ClassUtils;

class AnnotatedBeanHintsTest {

    @Retention(RetentionPolicy.RUNTIME)
    @interface Keyed {
        String[] value();
    }

    record AccountId(String bank, long number) {}

    static class Customer {
        public String region = "";

        public String getEmail() {
            return "";
        }

        public String getPassword() {
            return "";
        }
    }

    static class Order {
        public List<Customer> getCustomers() {
            return List.of();
        }

        public boolean isUrgent() {
            return false;
        }
    }

    static class Node<T> {
        public Node<List<T>> getNext() {
            return new Node<>();
        }
    }

    static class Tenants {
        public String current() {
            return "";
        }
    }

    interface Api<T> {
        @Keyed({"#order.customers[0].email.toLowerCase()", "#order.urgent + #order.customers[0].region"})
        void ship(T order);
    }

    static class Service implements Api<Order> {
        @Override
        public void ship(Order order) {}

        @Keyed("${key} + T(java.util.UUID).fromString(#id) + T(Math).abs(1)")
        void named(String id) {}

        @Keyed("#ids")
        void close(AccountId[] ids) {}

        @Keyed("#node.next")
        void walk(Node<String> node) {}
    }

    private final RuntimeHints hints = hintsFor(Service.class);

    @Test
    void keepsEveryStepOfAPathFromAnArgument() {
        assertThat(hints)
                .matches(reflection().onMethodInvocation(Order.class, "getCustomers"))
                .matches(reflection().onMethodInvocation(Order.class, "isUrgent"))
                .matches(reflection().onMethodInvocation(Customer.class, "getEmail"))
                .matches(reflection().onFieldAccess(Customer.class, "region"))
                .matches(reflection().onMethodInvocation(ClassUtils.getMethod(String.class, "toLowerCase")))
                .matches(reflection().onMethodInvocation(Node.class, "getNext"));
    }

    @Test
    void leavesOutWhatNoExpressionNames() {
        assertThat(reflection().onMethodInvocation(Customer.class, "getPassword"))
                .rejects(hints);
    }

    @Test
    void keepsWhatIsCalledOnBeansAndClassesAlsoFromAPlaceholder() {
        assertThat(hints)
                .matches(reflection().onMethodInvocation(Tenants.class, "current"))
                .matches(reflection().onMethodInvocation(UUID.class, "fromString"))
                .matches(reflection().onMethodInvocation(ClassUtils.getMethod(Math.class, "abs", int.class)));
    }

    @Test
    void keepsThePartsOfARecordThatBecomesAKey() {
        assertThat(hints).matches(reflection().onMethodInvocation(AccountId.class, "number"));
    }

    @Test
    void keepsTheMethodItsDeclarationAndItsAnnotation() {
        assertThat(hints)
                .matches(reflection().onMethodInvocation(ClassUtils.getMethod(Service.class, "ship", Order.class)))
                .matches(reflection().onMethodInvocation(Api.class, "ship"))
                .matches(reflection().onMethodInvocation(Keyed.class, "value"))
                .matches(proxies().forInterfaces(Keyed.class));
    }

    private static RuntimeHints hintsFor(Class<?> beanClass) {
        var generation =
                new DefaultGenerationContext(new NameGenerator(ClassName.get(beanClass)), new InMemoryGeneratedFiles());
        var processor = new AnnotatedBeanHints(List.of(Keyed.class)) {
            @Override
            protected void register(AdvisedMethod method, Set<ResolvableType> values, ReflectionHints hints) {}
        };
        try (var context = new GenericApplicationContext()) {
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("test", Map.of("key", "@tenants.current()")));
            context.registerBean("tenants", Tenants.class);
            context.registerBean("bean", beanClass);
            context.refreshForAotProcessing(new RuntimeHints());
            processor
                    .processAheadOfTime(RegisteredBean.of(context.getBeanFactory(), "bean"))
                    .applyTo(generation, null);
        }
        return generation.getRuntimeHints();
    }
}
