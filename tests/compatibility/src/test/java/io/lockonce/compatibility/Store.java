package io.lockonce.compatibility;

import io.lockonce.compatibility.Fixture.Entry;
import java.time.Duration;
import java.util.List;

/** A server's content, read and written behind Lockonce's back. */
interface Store extends AutoCloseable {

    /**
     * How far ahead of the clock the last token is loaded. Tokens follow the clock, so without this they would rise
     * even in a build that never read the release's last one.
     */
    long TOKEN_LEAD_MILLIS = Duration.ofHours(1).toMillis();

    List<Entry> entries();

    /** Writes the entry, with its times moved forward. */
    void put(Entry entry, long shiftMillis);

    void remove(Entry entry);

    @Override
    default void close() {}

    static String plus(String number, long amount) {
        return String.valueOf(Long.parseLong(number) + amount);
    }
}
