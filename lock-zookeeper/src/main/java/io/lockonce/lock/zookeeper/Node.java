package io.lockonce.lock.zookeeper;

import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;

/**
 * A claim's ephemeral node.
 *
 * @param session the session that created it; no other can confirm the lock
 * @param alone whether it was created together with its parent, and so may well be the only child
 */
record Node(Session session, String path, long czxid, boolean alone) {

    /** A node's data is written only to revoke it, which raises this version. */
    static final int UNREVOKED = 0;

    QueueEntry entry() {
        return QueueEntry.parse(ZKPaths.getNodeFromPath(path));
    }

    /** A check in a multi needs a quorum. A read would not do: a follower that is cut off answers it too. */
    Op check() {
        return Op.check(path, UNREVOKED);
    }

    /** Tells whether a check has passed. It throws unless the node is known to be gone or revoked. */
    static boolean passed(Reply<?> check) {
        if (check.is(Code.BADVERSION)) {
            return false;
        }
        check.requireOkOr(Code.NONODE);
        return check.is(Code.OK);
    }
}
