package io.lockonce.compatibility;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.lockonce.compatibility.Fixture.Entry;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

final class RedisStore implements Store {

    private final RedisClient client;
    private final RedisCommands<String, String> redis;

    RedisStore(String address) {
        client = RedisClient.create("redis://" + address);
        redis = client.connect().sync();
    }

    @Override
    public List<Entry> entries() {
        return redis.keys("*").stream().sorted().map(this::read).toList();
    }

    private Entry read(String key) {
        String type = redis.type(key);
        Map<String, String> fields = new TreeMap<>();
        switch (type) {
            case "string" -> fields.put("value", redis.get(key));
            case "hash" -> fields.putAll(redis.hgetall(key));
            case "zset" ->
                redis.zrangeWithScores(key, 0, -1)
                        .forEach(member -> fields.put(member.getValue(), String.valueOf((long) member.getScore())));
            default -> throw new IllegalStateException(key + " is a " + type);
        }
        long ttl = redis.pttl(key);
        return new Entry(key, type, ttl < 0 ? null : ttl, fields);
    }

    @Override
    public void put(Entry entry, long shiftMillis) {
        String key = entry.name();
        redis.del(key);
        entry.fields().forEach((field, value) -> {
            switch (entry.type()) {
                case "string" ->
                    redis.set(
                            key,
                            key.endsWith(":fence")
                                    ? Store.plus(value, (shiftMillis + TOKEN_LEAD_MILLIS) * 1_000)
                                    : value);
                case "hash" ->
                    redis.hset(key, field, field.equals("lease_end") ? Store.plus(value, shiftMillis) : value);
                case "zset" -> {
                    // Only expiries are positive.
                    long score = Long.parseLong(value);
                    redis.zadd(key, (double) (score > 0 ? score + shiftMillis * 1_000 : score), field);
                }
                default -> throw new IllegalStateException(key + " is a " + entry.type());
            }
        });
        if (entry.ttlMillis() != null) {
            redis.pexpire(key, entry.ttlMillis());
        }
    }

    @Override
    public void remove(Entry entry) {
        redis.del(entry.name());
    }

    @Override
    public void close() {
        client.close();
    }
}
