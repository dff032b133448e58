package io.lockonce.lock.redis;

import io.lockonce.test.RemoteLockBackendContract;
import io.lockonce.test.server.RedisServer;
import java.util.List;

/** The suite on Redis servers of some other shape. The largest loads are left to the single server. */
public abstract class TopologyContract extends RemoteLockBackendContract {

    /** Returns the servers that take writes. */
    protected abstract List<RedisServer> primaries();

    @Override
    protected List<String> entriesInStore() {
        return primaries().stream()
                .flatMap(server -> server.call("KEYS *").stream())
                .filter(name -> !name.matches("lockonce:\\{\\w+}:(fence|epoch|expiry)"))
                .toList();
    }

    @Override
    protected int distinctKeys() {
        return 2_000;
    }

    @Override
    protected int awaitedKeys() {
        return 1_000;
    }
}
