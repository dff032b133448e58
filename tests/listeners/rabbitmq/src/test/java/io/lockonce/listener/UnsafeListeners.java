package io.lockonce.listener;

import static io.lockonce.listener.ListenerContract.KEY;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.spring.DistributedLock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.beans.factory.annotation.Autowired;

/** Listeners that start-up refuses, each with a part of the reason. */
final class UnsafeListeners {
    private UnsafeListeners() {}

    static class Forgetful {
        @RabbitListener(queues = "none", ackMode = "NONE")
        @DistributedLock(name = "none", key = KEY)
        void on(String body) {}
    }

    static class TransactedBatch {
        @Autowired
        void transact(SimpleRabbitListenerContainerFactory factory) {
            factory.setChannelTransacted(true);
            factory.setConsumerBatchEnabled(true);
        }

        @RabbitListener(queues = "none", batch = "true")
        @Idempotent(name = "none", key = "#bodies[0]")
        void on(List<String> bodies) {}
    }

    static class LockedBatch {
        @Autowired
        void batch(SimpleRabbitListenerContainerFactory factory) {
            factory.setConsumerBatchEnabled(true);
        }

        @RabbitListener(queues = "none", batch = "true")
        @DistributedLock(name = "none", key = "#bodies[0]")
        void on(List<String> bodies) {}
    }

    static class Asynchronous {
        @RabbitListener(queues = "none")
        @DistributedLock(name = "none", key = KEY)
        CompletableFuture<Void> on(String body) {
            return CompletableFuture.completedFuture(null);
        }
    }

    static Stream<Arguments> all() {
        return Stream.of(
                Arguments.of(Forgetful.class, "acknowledge mode NONE"),
                Arguments.of(TransactedBatch.class, "a batch on a transacted channel"),
                Arguments.of(LockedBatch.class, "repeat the work that has committed"),
                Arguments.of(Asynchronous.class, "drops a message whose result fails"));
    }
}
