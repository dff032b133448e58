package io.lockonce.lock.redis;

import io.lockonce.lock.LockBackendException;
import io.lockonce.redis.RedisErrors;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Reports Redis's refusals to the lock engine. Not API: it is public for the Redisson backend. */
public final class RedisRefusals {

    private RedisRefusals() {}

    /** Has the call fail as the lock engine wants it: a refusal ends a wait, and anything else is tried again. */
    public static <T> CompletableFuture<T> forEngine(CompletionStage<T> call) {
        return call.toCompletableFuture()
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(
                        RedisErrors.isRefusal(failure)
                                ? new LockBackendException("Redis refused: " + RedisErrors.reply(failure), failure)
                                : failure));
    }
}
