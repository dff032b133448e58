package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration;
import io.lockonce.idempotent.internal.web.flux.IdempotencyWebFluxConfiguration;
import io.lockonce.idempotent.internal.web.mvc.IdempotencyWebConfiguration;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import reactor.core.publisher.Mono;

/** The starter works without the libraries that it only supports. A class loader of its own really lacks them. */
class OptionalLibrariesTest {

    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        IdempotencyAutoConfiguration.class,
        IdempotencyWebConfiguration.class,
        IdempotencyWebFluxConfiguration.class
    })
    static class Base {}

    public static class WithFuture implements Callable<Object> {
        @Override
        @Idempotent(name = "a", key = "'k'")
        public CompletableFuture<UUID> call() {
            return CompletableFuture.completedFuture(UUID.randomUUID());
        }
    }

    public static class WithMono implements Callable<Object> {
        @Override
        @Idempotent(name = "a", key = "'k'")
        public Mono<UUID> call() {
            return Mono.just(UUID.randomUUID());
        }
    }

    public static class Unannotated implements Callable<Object> {

        @Override
        public CompletableFuture<String> call() {
            return CompletableFuture.completedFuture("needs no codec");
        }
    }

    /** Runs in the other class loader, and gives the results of two calls. */
    public static class Application implements Function<Class<?>, List<Object>> {
        @Override
        public List<Object> apply(Class<?> bean) {
            try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
                TestPropertyValues.of("spring.application.name=shop", "lockonce.idempotent.store=local")
                        .applyTo(context);
                context.register(bean, Base.class);
                context.refresh();
                Callable<?> service = (Callable<?>) context.getBean(bean);
                return List.of(value(service.call()), value(service.call()));
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }

        private static Object value(Object result) {
            return result instanceof CompletableFuture<?> future ? future.join() : ((Mono<?>) result).block();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "WithFuture, reactor-|reactive-streams|spring-webflux|micrometer-core|spring-boot-actuator",
        "Unannotated, jackson-|spring-boot-jackson|spring-web",
        "WithMono, spring-web|spring-security|jakarta.servlet|tomcat"
    })
    @SuppressWarnings("unchecked")
    void aCallIsReplayed(String bean, String absent) throws Exception {
        List<URL> present = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (!new File(entry).getName().matches("(" + absent + ").*")) {
                present.add(new File(entry).toURI().toURL());
            }
        }
        ClassLoader own = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader loader =
                new URLClassLoader(present.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThat(Stream.of("reactor/core/publisher/Mono.class", "org/springframework/http/HttpEntity.class")
                            .map(loader::getResource))
                    .containsNull();
            Thread.currentThread().setContextClassLoader(loader);
            var application = (Function<Class<?>, List<Object>>) loader.loadClass(Application.class.getName())
                    .getConstructor()
                    .newInstance();

            List<Object> results = application.apply(loader.loadClass(getClass().getName() + "$" + bean));

            assertThat(results.get(1)).isEqualTo(results.get(0));
        } finally {
            Thread.currentThread().setContextClassLoader(own);
        }
    }
}
