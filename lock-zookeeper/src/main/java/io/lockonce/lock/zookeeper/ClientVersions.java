package io.lockonce.lock.zookeeper;

import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.CreateMode;

/** Refuses client libraries that are too old, which would otherwise fail on a background thread. */
final class ClientVersions {

    private ClientVersions() {}

    /** Container nodes came with ZooKeeper 3.5, and operations as values with Curator 3. */
    static void require() {
        try {
            var unusedMode = CreateMode.valueOf("CONTAINER");
            var unusedMethod = CuratorFramework.class.getMethod("transactionOp");
        } catch (IllegalArgumentException | NoSuchMethodException e) {
            throw unsupported(e);
        }
    }

    static IllegalArgumentException unsupported(Throwable cause) {
        return new IllegalArgumentException(
                "Lockonce cannot work with these versions of Curator and ZooKeeper's client (" + cause + "). Use"
                        + " org.apache.curator:curator-framework 5, with org.apache.zookeeper:zookeeper 3.6 or later.",
                cause);
    }
}
