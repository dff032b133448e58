package io.lockonce.listener;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import java.util.stream.Stream;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.beans.factory.DisposableBean;

/** Runs a container that is no bean, and that Lockonce therefore cannot prepare. Its lock is always busy. */
final class HiddenContainer implements DisposableBean {
    static final String QUEUE = "hidden";

    private final SimpleMessageListenerContainer container;
    private final LockHandle busy;

    static class Locked implements MessageListener {
        @Override
        @DistributedLock(name = QUEUE, key = "new String(#message.body)", waitTime = "0s")
        public void onMessage(Message message) {}
    }

    HiddenContainer(ConnectionFactory connections, Locked listener, LockTemplate locks) {
        busy = locks.acquire(LockRequest.of(QUEUE + ":" + QUEUE));
        container = new SimpleMessageListenerContainer(connections);
        container.setQueueNames(QUEUE);
        container.setMessageListener(listener);
        container.setReceiveTimeout(100);
        // Longer than the test waits.
        container.setShutdownTimeout(120_000);
        container.start();
        App.eventually()
                .until(() -> Thread.getAllStackTraces().values().stream()
                        .flatMap(Stream::of)
                        .anyMatch(frame -> frame.getClassName().endsWith("messaging.Pauses")));
    }

    @Override
    public void destroy() {
        container.destroy();
        busy.close();
    }
}
