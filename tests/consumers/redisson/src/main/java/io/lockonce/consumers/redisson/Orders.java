package io.lockonce.consumers.redisson;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.spring.DistributedLock;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.stereotype.Service;

@Service
class Orders {

    @DistributedLock(name = "order", key = "#id")
    public <T> T change(String id, Supplier<T> work) {
        return work.get();
    }

    @Idempotent(name = "pay", key = "#id")
    public String pay(String id) {
        return UUID.randomUUID().toString();
    }
}
