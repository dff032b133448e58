package io.lockonce.samples.flashsale.queued;

import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import org.springframework.context.annotation.Profile;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.stereotype.Component;

/** Allows each buyer five requests at once, and then one a second. All instances share the buckets in Redis. */
@Component
@Profile("queued")
class RateLimiter {

    private static final BucketConfiguration LIMIT = BucketConfiguration.builder()
            .addLimit(limit -> limit.capacity(5).refillGreedy(1, Duration.ofSeconds(1)))
            .build();

    private final ProxyManager<String> buckets;

    RateLimiter(LettuceConnectionFactory redis) {
        RedisClient client = (RedisClient) redis.getRequiredNativeClient();
        buckets = Bucket4jLettuce.casBasedBuilder(
                        client.connect(RedisCodec.of(StringCodec.UTF8, ByteArrayCodec.INSTANCE)))
                .expirationAfterWrite(ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(Duration.ZERO))
                .build();
    }

    boolean admits(String buyer) {
        return buckets.getProxy("flash-rate:" + buyer, () -> LIMIT).tryConsume(1);
    }
}
