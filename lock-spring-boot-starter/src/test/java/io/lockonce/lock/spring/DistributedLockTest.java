package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.annotation.AliasFor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

class DistributedLockTest {

    public record Order(Long id) {}

    @Retention(RetentionPolicy.RUNTIME)
    @DistributedLock(name = "account")
    @interface AccountLock {
        @AliasFor(annotation = DistributedLock.class, attribute = "key")
        String value();
    }

    interface Reports {
        @DistributedLock
        String build();
    }

    interface Repository<T> {
        @DistributedLock(name = "entity", key = "#entity")
        String save(T entity);
    }

    static class Orders implements Repository<Long> {

        @DistributedLock(name = "order", key = "#order.id")
        public String pay(Order order) {
            return heldKey();
        }

        @DistributedLock(key = "'order:' + #id", waitTime = "0")
        public String cancel(Long id) {
            return heldKey();
        }

        @DistributedLock(
                name = "${region}-report",
                waitTime = "${wait: Forever}",
                leaseTime = "pt5s",
                backend = "LOCAL")
        String report() {
            return heldKey();
        }

        @DistributedLock
        protected String plain() {
            return heldKey();
        }

        @AccountLock("#id")
        public String debit(long id) {
            return heldKey();
        }

        @Override
        public String save(Long id) {
            return heldKey();
        }

        @DistributedLock(name = "busy", waitTime = "0", onTimeout = OnTimeout.SKIP)
        public Optional<String> skipping(Supplier<String> work) {
            return Optional.of(work.get());
        }

        @DistributedLock(name = "busy", waitTime = "10ms", onTimeout = OnTimeout.FALLBACK, fallback = "later")
        public String now(int number) {
            return "now";
        }

        private String later(int number, LockTimeoutException timeout) {
            return number + " later: " + timeout.getMessage();
        }

        @DistributedLock(name = "failing")
        public void fail() throws IOException {
            throw new IOException("disk");
        }

        @DistributedLock
        public Object hidden() {
            return new CompletableFuture<>();
        }

        @Async
        @DistributedLock(name = "async")
        public void inBackground(CompletableFuture<Thread> heldOn) {
            heldOn.complete(LockHandle.current().isHeld() ? Thread.currentThread() : null);
        }
    }

    static class Unaware {
        public String build() {
            return heldKey();
        }

        public String save(Long id) {
            return heldKey();
        }
    }

    static class Inheriting extends Unaware implements Reports, Repository<Long> {}

    @EnableAsync
    static class AsyncOn {}

    private final ApplicationContextRunner app =
            TestApps.local().withPropertyValues("region=eu").withBean(Orders.class);

    private static String heldKey() {
        return LockHandle.current().key();
    }

    @Test
    void theLockIsNameAndKeyOrWhicheverIsGiven() {
        app.run(context -> {
            Orders orders = context.getBean(Orders.class);

            assertThat(orders.pay(new Order(42L))).isEqualTo("order:42");
            assertThat(orders.cancel(42L)).isEqualTo("order:42");
            assertThat(orders.report()).isEqualTo("eu-report");
            assertThat(orders.plain()).isEqualTo(Orders.class.getName() + ".plain");
        });
    }

    @Test
    void worksOnAnInterfaceAndAsAMetaAnnotation() {
        app.run(context -> {
            Repository<Long> repository = context.getBean(Orders.class);

            assertThat(repository.save(7L)).isEqualTo("entity:7");
            assertThat(context.getBean(Orders.class).debit(7)).isEqualTo("account:7");
        });
    }

    @Test
    void anInterfacesAnnotationAppliesToAnInheritedImplementation() {
        TestApps.local().withBean(Inheriting.class).run(context -> {
            Inheriting bean = context.getBean(Inheriting.class);
            Repository<Long> repository = bean;

            assertThat(bean.build()).isEqualTo(Inheriting.class.getName() + ".build");
            assertThat(bean.save(7L)).isEqualTo("entity:7");
            assertThat(repository.save(7L)).isEqualTo("entity:7");
        });
    }

    @Test
    void aLambdasLockIsNamedAfterItsInterface() {
        TestApps.local()
                .withBean(Reports.class, () -> DistributedLockTest::heldKey)
                .run(context -> assertThat(context.getBean(Reports.class).build())
                        .isEqualTo(Reports.class.getName() + ".build"));
    }

    @Test
    void aNullInTheKeyFailsTheCall() {
        app.run(context -> assertThatIllegalArgumentException()
                .isThrownBy(() -> context.getBean(Orders.class).cancel(null))
                .withMessageContainingAll("Orders.cancel", "#id is null"));
    }

    @Test
    void aTimeoutThrowsSkipsOrFallsBack() {
        app.run(context -> {
            Orders orders = context.getBean(Orders.class);
            LockTemplate locks = context.getBean(LockTemplate.class);
            try (LockHandle order = locks.acquire(LockRequest.of("order:1"));
                    LockHandle busy = locks.acquire(LockRequest.of("busy"))) {
                assertThatThrownBy(() -> TestApps.elsewhere(() -> orders.cancel(1L)))
                        .hasCauseInstanceOf(LockTimeoutException.class);
                assertThat(TestApps.elsewhere(() -> orders.skipping(() -> "ran")))
                        .isEmpty();
                assertThat(TestApps.elsewhere(() -> orders.now(3))).startsWith("3 later: Lock \"busy\"");
            }
            assertThat(orders.skipping(() -> "ran")).hasValue("ran");
            assertThat(orders.now(3)).isEqualTo("now");
        });
    }

    @Test
    void aTimeoutInsideTheMethodIsNotTakenForASkip() {
        LockTimeoutException inner = new LockTimeoutException("another lock");

        app.run(context -> assertThatThrownBy(
                        () -> context.getBean(Orders.class).skipping(() -> {
                            throw inner;
                        }))
                .isSameAs(inner));
    }

    @Test
    void theMethodsOwnExceptionPassesAndTheLockIsFreed() {
        app.run(context -> {
            assertThatThrownBy(context.getBean(Orders.class)::fail).isExactlyInstanceOf(IOException.class);
            assertThat(TestApps.isFree(context.getBean(LockTemplate.class), "failing"))
                    .isTrue();
        });
    }

    @Test
    void aFutureBehindTheTypeObjectIsAnError() {
        app.run(context -> assertThatIllegalStateException()
                .isThrownBy(context.getBean(Orders.class)::hidden)
                .withMessageContaining("returned a future"));
    }

    @Test
    void anAsyncMethodHoldsTheLockOnTheThreadThatRunsIt() {
        app.withUserConfiguration(AsyncOn.class).run(context -> {
            CompletableFuture<Thread> heldOn = new CompletableFuture<>();

            context.getBean(Orders.class).inBackground(heldOn);

            assertThat(heldOn.get(20, TimeUnit.SECONDS)).isNotNull().isNotSameAs(Thread.currentThread());
        });
    }
}
