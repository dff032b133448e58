package io.lockonce.lock.zookeeper;

import io.lockonce.lock.LockBackendException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.jspecify.annotations.Nullable;

/** ZooKeeper's answer to one request. It has a value only if the request worked. */
record Reply<T>(int code, String path, @Nullable T value) {

    // As numbers, because a server can send these to an older client that has no name for them.
    static final int QUOTA_EXCEEDED = -125;
    private static final int REQUIRES_SASL = -124;

    private static final Set<Integer> REFUSALS = Set.of(
            Code.NOAUTH.intValue(),
            Code.INVALIDACL.intValue(),
            Code.AUTHFAILED.intValue(),
            Code.BADARGUMENTS.intValue(),
            Code.UNIMPLEMENTED.intValue(),
            Code.NOCHILDRENFOREPHEMERALS.intValue(),
            Code.EPHEMERALONLOCALSESSION.intValue(),
            REQUIRES_SASL,
            QUOTA_EXCEEDED);

    boolean is(Code expected) {
        return code == expected.intValue();
    }

    /** Tells whether it is unknown what became of the request. */
    boolean isInDoubt() {
        return !(is(Code.OK) || is(Code.NONODE) || is(Code.NODEEXISTS) || is(Code.NOTEMPTY) || isRefusal());
    }

    /** Returns the value, or throws the failure. */
    T get() {
        if (!is(Code.OK)) {
            throw failure();
        }
        return Objects.requireNonNull(value);
    }

    /** Throws the failure, unless the request worked or failed in this harmless way. */
    void requireOkOr(Code harmless) {
        if (!is(Code.OK) && !is(harmless)) {
            throw failure();
        }
    }

    RuntimeException failure() {
        Optional<Code> known = Stream.of(Code.values()).filter(this::is).findFirst();
        KeeperException cause = KeeperException.create(known.orElse(Code.SYSTEMERROR), path);
        return isRefusal()
                ? new LockBackendException(
                        "ZooKeeper refused a request for " + path + " with "
                                + known.map(Code::name).orElse("error " + code) + ". Check the client's"
                                + " credentials and ACL provider, and the ACL and quota of the nodes above.",
                        cause)
                : new CompletionException(cause);
    }

    private boolean isRefusal() {
        return REFUSALS.contains(code);
    }
}
