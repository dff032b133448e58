package io.lockonce.redis;

import io.lockonce.internal.BackgroundLogger;
import org.slf4j.Logger;

/** Tells the operator when Redis does not carry wake-ups. Locks still work then, so this is no reason to stop. */
public final class WakeUps {

    private static final Logger log = BackgroundLogger.of(WakeUps.class);

    private WakeUps() {}

    /** Logs a warning if the failure is Redis's refusal of this channel. */
    public static void warnIfRefused(String channel, Throwable failure) {
        if (RedisErrors.isRefusal(failure)) {
            warn(channel, RedisErrors.reply(failure));
        }
    }

    static void warn(String channel, String reply) {
        log.warn(
                "Redis does not carry wake-ups, so a waiter learns of a release up to 300 ms late. Allow the Redis user"
                        + " to publish and subscribe on the channels {}*. Redis said: {}",
                channel.substring(0, channel.lastIndexOf(':') + 1),
                reply);
    }
}
