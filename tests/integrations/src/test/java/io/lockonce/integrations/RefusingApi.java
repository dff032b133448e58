package io.lockonce.integrations;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;

/** Handlers that Lockonce refuses, on either web stack. A subclass gives them a path. */
abstract class RefusingApi {

    static final String KEY = "secret-key";

    @Autowired
    private LockTemplate locks;

    @Autowired
    private IdempotencyTemplate idempotency;

    @PostMapping("/now/{cause}")
    String now(@PathVariable String cause) {
        return refuse(cause);
    }

    @PostMapping("/later/{cause}")
    Mono<String> later(@PathVariable String cause) {
        return Mono.fromCallable(() -> refuse(cause));
    }

    @PostMapping("/joined/{cause}")
    String joined(@PathVariable String cause) {
        return CompletableFuture.completedFuture(cause).thenApply(this::refuse).join();
    }

    @PostMapping("/translated/{cause}")
    String translated(@PathVariable String cause) {
        try {
            return refuse(cause);
        } catch (RuntimeException e) {
            throw new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED, "ours", e);
        }
    }

    private String refuse(String cause) {
        return switch (cause) {
            case "busy" -> busy();
            case "conflict" -> pay(1) + pay(2);
            // Spring takes this cause for a client that has gone, which needs no answer.
            case "lock-store" -> throw new LockBackendException(KEY, new IOException("Connection reset by peer"));
            case "record-store" -> throw new IdempotencyStoreException(KEY, new IOException("Broken pipe"));
            default -> throw new IllegalStateException("unrelated");
        };
    }

    private String busy() {
        LockRequest request = LockRequest.of(KEY).waitTime(Duration.ZERO);
        return locks.execute(request.waitTime(Background.PATIENCE), held -> {
            throw Background.onAnotherThread(() -> {
                try {
                    return locks.execute(request, second -> new IllegalStateException("Two holders"));
                } catch (RuntimeException e) {
                    return e;
                }
            });
        });
    }

    private String pay(int cents) {
        return idempotency.execute(IdempotencyRequest.ofKey("pay", KEY).payload(cents), String.class, () -> "paid");
    }
}
