package io.lockonce.consumers.redis;

import io.lockonce.lock.spring.DistributedLock;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Mono;

@Service
class Orders {

    record Order(long id) {}

    @DistributedLock(name = "order", key = "#order.id", waitTime = "0")
    public <T> T change(Order order, Supplier<T> work) {
        return work.get();
    }

    @DistributedLock(name = "order", key = "#order.id", waitTime = "0")
    public CompletableFuture<String> changeLater(Order order, CompletableFuture<String> work) {
        return work;
    }

    @DistributedLock(name = "order", key = "#order.id", waitTime = "0")
    public Mono<String> changeReactively(Order order, Mono<String> work) {
        return work;
    }
}
