package io.lockonce.samples.flashsale.queued;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.github.bucket4j.Bandwidth;
import io.github.bucket4j.Bucket;
import java.time.Duration;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/**
 * Allows each buyer five requests at once, and then one a second. Each instance counts by itself, since buckets in
 * Redis would add to the load that this is meant to keep from it.
 */
@Component
@Profile("queued")
class RateLimiter {

    private static final int BURST = 5;
    private static final Bandwidth LIMIT = Bandwidth.builder()
            .capacity(BURST)
            .refillGreedy(1, Duration.ofSeconds(1))
            .build();

    /** A bucket that is forgotten was full again. */
    private final LoadingCache<String, Bucket> buckets = Caffeine.newBuilder()
            .expireAfterAccess(Duration.ofSeconds(BURST))
            .executor(Runnable::run)
            .build(buyer -> Bucket.builder().addLimit(LIMIT).build());

    boolean admits(String buyer) {
        return buckets.get(buyer).tryConsume(1);
    }
}
