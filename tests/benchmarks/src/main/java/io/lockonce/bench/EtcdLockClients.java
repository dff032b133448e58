package io.lockonce.bench;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.support.Observers;
import io.lockonce.lock.etcd.EtcdLockBackend;
import io.lockonce.lock.etcd.EtcdServers;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** The locks on etcd. */
final class EtcdLockClients {

    private static final long LEASE_SECONDS = 30;

    private EtcdLockClients() {}

    static Client lockonce(String endpoint) {
        return LockClients.lockonce(
                LockClients.engine(EtcdLockBackend.connectingTo(EtcdServers.of(List.of(endpoint)), "lockonce")));
    }

    /** Each thread keeps a lease of its own alive, since calls with the same lease would share the lock. */
    static Client jetcd(String endpoint) {
        io.etcd.jetcd.Client etcd =
                io.etcd.jetcd.Client.builder().endpoints(endpoint).build();
        ThreadLocal<Long> leases = ThreadLocal.withInitial(() -> {
            long id = etcd.getLeaseClient().grant(LEASE_SECONDS).join().getID();
            etcd.getLeaseClient().keepAlive(id, Observers.observer(reply -> {}));
            return id;
        });
        return (key, work) -> {
            ByteSequence held = etcd.getLockClient()
                    .lock(ByteSequence.from(key, StandardCharsets.UTF_8), leases.get())
                    .get()
                    .getKey();
            try {
                work.run(key);
            } finally {
                etcd.getLockClient().unlock(held).get();
            }
        };
    }
}
