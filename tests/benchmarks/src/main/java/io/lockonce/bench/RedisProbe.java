package io.lockonce.bench;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.List;

/** Asks Redis what a workload has cost it. */
final class RedisProbe {

    private static final int LOG_LENGTH = 100_000;
    private static final int DURATION_FIELD = 2;

    private final RedisCommands<String, String> redis;

    RedisProbe(String port) {
        redis = RedisClient.create(LockClients.url(port)).connect().sync();
        redis.configSet("slowlog-log-slower-than", "1000");
        redis.configSet("slowlog-max-len", String.valueOf(LOG_LENGTH));
    }

    double cpuSeconds() {
        return Row.cpuSeconds(redis.info("cpu"));
    }

    void clearSlowLog() {
        redis.slowlogReset();
    }

    /** Returns 0 if nothing has taken a millisecond since the log was cleared. */
    long longestScriptMicros() {
        return redis.slowlogGet(LOG_LENGTH).stream()
                .mapToLong(entry -> (Long) ((List<?>) entry).get(DURATION_FIELD))
                .max()
                .orElse(0);
    }
}
