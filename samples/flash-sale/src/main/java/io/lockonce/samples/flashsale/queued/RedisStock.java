package io.lockonce.samples.flashsale.queued;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.springframework.context.annotation.Profile;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.stereotype.Component;

/** A sale's stock and buyers in Redis. Each script is atomic, so none needs a lock. */
@Component
@Profile("queued")
class RedisStock {

    static final String STREAM = "{flash}:orders";
    static final long SOLD_OUT = 0;
    static final long NOT_OPEN = -1;

    private static final RedisScript<String> BUY = RedisScript.of(textOf("buy.lua"), String.class);
    private static final RedisScript<Long> RECONCILE = RedisScript.of(textOf("reconcile.lua"), Long.class);

    private final StringRedisTemplate redis;

    RedisStock(StringRedisTemplate redis) {
        this.redis = redis;
    }

    /** Redis may still have the buyers of an earlier sale with this id, from another database. */
    void open(long saleId, int units) {
        redis.delete(keys(saleId).subList(0, 2));
        reconcile(saleId, units, List.of());
    }

    /** Returns the id of the buyer's order, which may be an earlier one, or {@link #SOLD_OUT} or {@link #NOT_OPEN}. */
    long buy(Order order) {
        return Long.parseLong(redis.execute(
                BUY, keys(order.saleId()), order.buyer(), String.valueOf(order.id()), String.valueOf(order.saleId())));
    }

    /** Makes Redis agree with these rows. Orders that are still on their way to the database keep their items. */
    void reconcile(long saleId, int units, List<Orders.Row> rows) {
        List<String> arguments = new ArrayList<>(List.of(String.valueOf(units)));
        rows.forEach(row -> Collections.addAll(
                arguments, row.buyer(), String.valueOf(row.id()), row.status().name()));
        redis.execute(RECONCILE, keys(saleId), arguments.toArray());
    }

    private static List<String> keys(long saleId) {
        return List.of("{flash}:stock:" + saleId, "{flash}:buyers:" + saleId, STREAM);
    }

    /** Given a resource, Spring would check at each call whether it has changed. */
    private static String textOf(String script) {
        try {
            return new ClassPathResource(script).getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
