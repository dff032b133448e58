package io.lockonce.lock.redis;

import io.lockonce.internal.Keys;
import io.lockonce.lock.spi.Claim;
import io.lockonce.redis.Server;
import io.lockonce.redis.Sweeper;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Names what a lock keeps in Redis. Running instances exclude each other only while these names stay the same.
 *
 * <p>Keys fall into a fixed number of groups. A group shares a hash tag and one record of the last fencing token, so
 * tokens rise without a lasting record for each key. The user's text comes last, where no character is special.
 */
final class KeyLayout implements Sweeper.Indexes {

    private static final int GROUPS = 256;
    private static final String LOCK = "}:lock:";
    private static final String FENCE = "}:fence";

    private final String prefix;
    private final List<String> groups;
    private final List<String> fences;
    private final List<String> epochs;
    private final List<List<String>> indexes;

    KeyLayout(String prefix) {
        this(prefix, IntStream.range(0, GROUPS).mapToObj(String::valueOf));
    }

    private KeyLayout(String prefix, Stream<String> tags) {
        this.prefix = Keys.requireValidPrefix(prefix);
        groups = tags.map(tag -> prefix + ":{" + tag).toList();
        fences = inEachGroup(FENCE);
        epochs = inEachGroup("}:epoch");
        indexes = groups.stream()
                .map(group -> List.of(group + "}:expiry", group + "}:unindexed"))
                .toList();
    }

    private List<String> inEachGroup(String suffix) {
        return groups.stream().map(group -> group + suffix).toList();
    }

    /** A RedLock node has one group, since it must be seeded with one last token. */
    static KeyLayout forRedLock(String prefix) {
        return new KeyLayout(prefix, Stream.of("redlock"));
    }

    KeyLayout withOneGroup(String tag) {
        return new KeyLayout(prefix, Stream.of(tag));
    }

    String prefix() {
        return prefix;
    }

    /** Returns a pattern for an ACL. */
    String anyKey() {
        return prefix + ":*";
    }

    /** Returns the keys of an acquire, in the order that the scripts take them. */
    List<String> all(Claim claim) {
        return allWithEpoch(claim).subList(0, 5);
    }

    /** As {@link #all}, and then the epoch of the key's group. */
    List<String> allWithEpoch(Claim claim) {
        String key = claim.key();
        return List.of(lock(key), queue(key), fence(key), cancelled(claim), order(key), epoch(groupOf(key)));
    }

    String lock(String key) {
        return group(key) + LOCK + key;
    }

    String keyOfLock(String lock) {
        return lock.substring(lock.indexOf(LOCK) + LOCK.length());
    }

    /** Returns a pattern for {@code SCAN}, which also matches some names that are no locks. */
    String anyLock() {
        return prefix + ":{*" + LOCK + "*";
    }

    Optional<String> keyIfLock(String name) {
        return Optional.of(keyOfLock(name)).filter(key -> lock(key).equals(name));
    }

    /** Returns a name in each group. */
    List<String> fences() {
        return fences;
    }

    String epoch(int group) {
        return epochs.get(group);
    }

    List<String> index(String key) {
        return indexes.get(groupOf(key));
    }

    @Override
    public int count(Server server) {
        return indexes.size();
    }

    @Override
    public List<String> keys(int index) {
        return indexes.get(index);
    }

    int groupOf(String key) {
        return Math.floorMod(key.hashCode(), groups.size());
    }

    String queue(String key) {
        return group(key) + "}:queue:" + key;
    }

    String order(String key) {
        return group(key) + "}:order:" + key;
    }

    String fence(String key) {
        return fences.get(groupOf(key));
    }

    String cancelled(Claim claim) {
        return group(claim.key()) + "}:cancelled:" + claim.owner();
    }

    String channel(String instance) {
        return prefix + ":wake:" + instance;
    }

    private String group(String key) {
        return groups.get(groupOf(key));
    }
}
