package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.spring.DistributedLock;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** An application with locks, records or both on Redis. */
final class RedisShop {

    private RedisShop() {}

    static class Stock {

        @DistributedLock(name = "stock", key = "#id")
        public String sell(String id) {
            return "sold";
        }

        @DistributedLock(name = "stock", key = "#id", waitTime = "300ms")
        public String sellInAHurry(String id) {
            return "sold";
        }
    }

    static class Payments {

        @Idempotent(name = "pay", key = "#id")
        public String pay(String id) {
            return UUID.randomUUID().toString();
        }

        @Idempotent(name = "pay-later", key = "#id")
        public CompletableFuture<String> payLater(String id) {
            return CompletableFuture.completedFuture("paid");
        }

        @Idempotent(name = "pay-now", key = "#id", waitTime = "300ms")
        public String payInAHurry(String id) {
            return "paid";
        }
    }

    static App.Builder on(int port) {
        return App.of(Stock.class, Payments.class).with(Library.LOCKS).redis(port);
    }

    static App.Builder locksOn(int port) {
        return App.of(Stock.class).with(Library.LOCKS).redis(port).set("lockonce.idempotent.store=local");
    }

    static App.Builder recordsOn(int port) {
        return App.of(Payments.class).redis(port);
    }

    static void assertWorks(App.Builder builder) {
        try (App app = builder.start()) {
            assertWorks(app);
        }
    }

    static void assertWorks(App app) {
        String id = UUID.randomUUID().toString();
        assertThat(app.bean(Stock.class).sell(id)).isEqualTo("sold");
        assertThat(app.bean(Payments.class).pay(id))
                .isEqualTo(app.bean(Payments.class).pay(id));
    }

    /** Returns the messages of a start that must fail. */
    static String refusal(App.Builder builder) {
        List<String> messages = new ArrayList<>();
        Throwable failure = catchThrowable(() -> builder.start().close());
        assertThat(failure).as("the failure of start-up").isNotNull();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            messages.add(cause.getMessage());
        }
        return String.join("\n", messages);
    }
}
