package io.lockonce.consumers.zookeeper;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.OnTimeout;
import java.util.function.Supplier;
import org.springframework.stereotype.Service;

@Service
class Accounts {

    record Account(String id) {}

    @DistributedLock(
            name = "account",
            key = "#account.id",
            waitTime = "0",
            onTimeout = OnTimeout.FALLBACK,
            fallback = "busy")
    public String change(Account account, Supplier<String> work) {
        return work.get();
    }

    private String busy(Account account, Supplier<String> work) {
        return "busy";
    }
}
