package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.support.SetupException;
import jakarta.annotation.PostConstruct;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.mockito.Mockito;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Mono;

class StartUpCheckTest {

    /** What the failure must say. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Refused {
        String value();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @DistributedLock(name = "composed")
    @interface Composed {}

    @Refused("no parameter #idd")
    static class Typo {
        @DistributedLock(key = "'order:' + #idd")
        void run(long id) {}
    }

    @Refused("that is private")
    static class Private {
        @DistributedLock
        private void run() {}
    }

    @Refused("that is static")
    static class Static {
        @DistributedLock
        static void run() {}
    }

    @Refused("that is final")
    static class Final {
        @DistributedLock
        public final void run() {}
    }

    @Refused("life-cycle")
    static class Initializer {
        @PostConstruct
        @DistributedLock
        void run() {}
    }

    @Refused("life-cycle")
    static class Destroyer implements DisposableBean {
        @Override
        @DistributedLock
        public void destroy() {}
    }

    @Refused("Put the expression in key")
    static class ExpressionAsName {
        @DistributedLock(name = "order:#id")
        void run(long id) {}
    }

    @Refused("on the class")
    @Composed
    static class OnClass {}

    @Refused("more than once")
    static class Twice {
        @Composed
        @DistributedLock(name = "other")
        void run() {}
    }

    @Refused("too early")
    static class ReturnsFuture {
        @DistributedLock
        Future<String> run() {
            return new CompletableFuture<>();
        }
    }

    @Refused("exactly one of segmentBy")
    static class SegmentsAlone {
        @DistributedLock(segments = 4)
        void run() {}
    }

    @Refused("exactly one of segmentBy")
    static class SegmentByAlone {
        @DistributedLock(segmentBy = "#user")
        void run(String user) {}
    }

    @Refused("cannot say that a segment is empty")
    static class AnySegmentWithoutAnswer {
        @DistributedLock(segments = 4, anySegment = true)
        void run() {}
    }

    @Refused("look like sold out")
    static class AnySegmentSkipped {
        @DistributedLock(segments = 4, anySegment = true, onTimeout = OnTimeout.SKIP)
        Optional<String> run() {
            return Optional.empty();
        }
    }

    @Refused("READ cannot have permits")
    static class CountedReaders {
        @DistributedLock(mode = LockMode.READ, permits = 3)
        void run() {}
    }

    @Refused("cannot have a wait time")
    static class JobThatWaits {
        @DistributedLock(minHold = "1m", waitTime = "5s")
        void run() {}
    }

    @Refused("states no minHold")
    static class JobWithoutMinHold {
        @Scheduled(cron = "0 0 0 * * *")
        @Scheduled(cron = "0 0 12 * * *")
        @DistributedLock
        void run() {}
    }

    @Refused("too early")
    static class ReturnsWrappedPublisher {
        @DistributedLock
        Optional<Mono<String>> run() {
            return Optional.empty();
        }
    }

    @Refused("waitTime is \"5 seconds\"")
    static class NoDuration {
        @DistributedLock(waitTime = "5 seconds")
        void run() {}
    }

    @Refused("24 hours")
    static class EndlessLease {
        @DistributedLock(leaseTime = "forever")
        void run() {}
    }

    @Refused("no.such.property")
    static class MissingProperty {
        @DistributedLock(name = "${no.such.property}")
        void run() {}
    }

    @Refused("No lock backend is named \"redis\"")
    static class MissingBackend {
        @DistributedLock(backend = "redis")
        void run() {}
    }

    @Refused("no int to return")
    static class SkipsAResult {
        @DistributedLock(onTimeout = OnTimeout.SKIP)
        int run() {
            return 1;
        }
    }

    @Refused("no other method")
    static class WrongFallback {
        @DistributedLock(onTimeout = OnTimeout.FALLBACK, fallback = "other")
        String run() {
            return "";
        }

        int other() {
            return 1;
        }
    }

    @Refused("both or neither")
    static class UnusedFallback {
        @DistributedLock(fallback = "toString")
        void run() {}
    }

    static class Fine {
        @DistributedLock
        void run() {}
    }

    static class EagerProcessor implements BeanPostProcessor, Ordered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    static class UsedByAProcessor {
        @Bean
        static EagerProcessor processor(Fine fine) {
            return new EagerProcessor();
        }
    }

    static Stream<Class<?>> mistakes() {
        return Stream.of(StartUpCheckTest.class.getDeclaredClasses())
                .filter(type -> type.isAnnotationPresent(Refused.class));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeStopsStartUp(Class<?> bean) {
        TestApps.assertRefused(
                TestApps.local().withBean(bean),
                bean.getSimpleName(),
                bean.getAnnotation(Refused.class).value());
    }

    @Test
    void aNamedInitMethodIsRefused() {
        TestApps.assertRefused(
                TestApps.local().withBean(Fine.class, Fine::new, definition -> definition.setInitMethodName("run")),
                "life-cycle");
    }

    @Test
    void aLazyBeanIsCheckedToo() {
        TestApps.assertRefused(
                TestApps.local().withBean(Typo.class, Typo::new, definition -> definition.setLazyInit(true)), "#idd");
    }

    @Test
    void aBeanThatIsMadeTooEarlyForItsProxyStopsStartUp() {
        TestApps.assertRefused(
                TestApps.local().withBean(Fine.class).withUserConfiguration(UsedByAProcessor.class),
                "has not been given its proxy");
    }

    static class BehindAnInterface implements BooleanSupplier {

        @Override
        @DistributedLock(name = "work")
        public boolean getAsBoolean() {
            return LockHandle.current().isHeld();
        }
    }

    @Test
    void jdkProxiesWorkWithoutAspectJ() {
        TestApps.local()
                .withClassLoader(new FilteredClassLoader("org.aspectj"))
                .withPropertyValues("spring.aop.proxy-target-class=false")
                .withBean(BehindAnInterface.class)
                .run(context -> {
                    BooleanSupplier bean = context.getBean(BooleanSupplier.class);
                    assertThat(AopUtils.isJdkDynamicProxy(bean)).isTrue();
                    assertThat(bean.getAsBoolean()).isTrue();
                });
    }

    @Test
    void aTestsMockIsLeftAlone() {
        TestApps.local()
                .withInitializer(
                        context -> context.getBeanFactory().registerSingleton("fine", Mockito.mock(Fine.class)))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void bootReportsTheProblemAndTheAction(CapturedOutput output) {
        assertThatThrownBy(
                        () -> new SpringApplication(AopAutoConfiguration.class, LockAutoConfiguration.class, Fine.class)
                                .run())
                .isInstanceOf(SetupException.class);

        assertThat(output).containsSubsequence("Description:", "no store", "Action:", "spring-boot-starter-data-redis");
    }
}
