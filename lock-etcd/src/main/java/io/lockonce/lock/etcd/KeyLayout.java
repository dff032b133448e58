package io.lockonce.lock.etcd;

import com.google.protobuf.ByteString;
import io.lockonce.internal.Keys;
import io.lockonce.lock.spi.Claim;
import java.util.Optional;

/** The names in etcd. Each claim has an entry {@code <prefix>/locks/<key>/<owner>}, with no slash left in the key. */
final class KeyLayout {

    private final String locks;
    private final String cancelled;

    KeyLayout(String prefix) {
        locks = Keys.requireValidPrefix(prefix) + "/locks/";
        cancelled = prefix + "/cancelled/";
    }

    /** Returns what all entries start with. */
    ByteString root() {
        return ByteString.copyFromUtf8(locks);
    }

    /** Returns what the entries of this key start with. */
    ByteString queue(String key) {
        return ByteString.copyFromUtf8(locks + key.replace("%", "%25").replace("/", "%2F") + "/");
    }

    ByteString entry(Claim claim) {
        return queue(claim.key()).concat(ByteString.copyFromUtf8(claim.owner()));
    }

    ByteString cancelMark(Claim claim) {
        return ByteString.copyFromUtf8(cancelled + claim.owner());
    }

    /** Returns the key of an entry, or empty for a name that Lockonce has not written. */
    Optional<String> keyOf(ByteString entry) {
        String rest = entry.toStringUtf8().substring(locks.length());
        int end = rest.indexOf('/');
        return end < 1
                ? Optional.empty()
                : Optional.of(rest.substring(0, end).replace("%2F", "/").replace("%25", "%"));
    }

    /** Returns the first name after all that start with this one, which ends in a slash. */
    static ByteString endOf(ByteString start) {
        return start.substring(0, start.size() - 1).concat(ByteString.copyFromUtf8("0"));
    }
}
