package io.lockonce.lock.redis;

import io.lockonce.lock.LockBackendException;
import io.lockonce.redis.RedisErrors;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Reports Redis's refusals to the lock engine. Not API: it is public for the Redisson backend. */
public final class RedisRefusals {

    private RedisRefusals() {}

    /** Turns a refusal into the exception that ends a wait. The engine retries after any other failure. */
    public static <T> CompletableFuture<T> forEngine(CompletionStage<T> call) {
        return call.toCompletableFuture()
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(
                        RedisErrors.isRefusal(failure)
                                ? new LockBackendException("Redis refused: " + RedisErrors.reply(failure), failure)
                                : failure));
    }
}
