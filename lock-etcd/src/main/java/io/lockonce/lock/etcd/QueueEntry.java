package io.lockonce.lock.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.RangeResponse;
import io.lockonce.internal.Limits;
import io.lockonce.lock.spi.Claim;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A claim's entry in its key's queue. Its value is {@code <rank of its lease> <limit>}, or {@code revoked <limit>}. One
 * with another value counts as exclusive, so that a kind which this version does not know is never overtaken.
 *
 * @param token the revision that created it
 */
record QueueEntry(ByteString name, String owner, long token, int limit, boolean revoked) {

    private static final String REVOKED = "revoked";
    private static final Pattern FORM = Pattern.compile("\\S+ ([1-9][0-9]{0,9})");

    /** Compared as bytes, a value with a later lease is greater, and a revoked one is the greatest. */
    static ByteString value(Claim claim, Leases.Lease lease) {
        return ByteString.copyFromUtf8(lease.rank() + " " + claim.limit());
    }

    ByteString revokedValue() {
        return ByteString.copyFromUtf8(REVOKED + " " + limit);
    }

    static QueueEntry of(KeyValue stored) {
        String name = stored.getKey().toStringUtf8();
        String value = stored.getValue().toStringUtf8();
        Matcher parts = FORM.matcher(value);
        long limit = parts.matches() ? Long.parseLong(parts.group(1)) : Claim.EXCLUSIVE;
        return new QueueEntry(
                stored.getKey(),
                name.substring(name.lastIndexOf('/') + 1),
                stored.getCreateRevision(),
                limit > Claim.READER ? Claim.EXCLUSIVE : (int) limit,
                value.startsWith(REVOKED));
    }

    /** Returns the entries in the order in which they get the lock. */
    static List<QueueEntry> inOrder(RangeResponse queue) {
        return queue.getKvsList().stream()
                .map(QueueEntry::of)
                .sorted(Comparator.comparingLong(QueueEntry::token))
                .toList();
    }

    /** Returns how many hold the lock, counted from the first. New entries join at the back, so these go on holding. */
    static int holders(List<QueueEntry> inOrder) {
        return Limits.fitting(inOrder.stream().mapToInt(QueueEntry::limit));
    }
}
