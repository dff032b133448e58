package io.lockonce.lock.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.RemoteLockBackendContract;
import io.lockonce.test.server.EtcdCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EtcdLockBackendTest extends RemoteLockBackendContract {

    @AutoClose
    private static final EtcdCluster SERVER = EtcdCluster.start(1);

    private final Operator operator = closeLater(new Operator(Operator.serversOf(SERVER)));

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return EtcdLockBackend.connectingTo(EtcdServers.of(SERVER.endpoints(ports)), "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return operator.entries();
    }

    @Override
    protected Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.ADMINISTRATION);
    }

    @Override
    protected boolean countsTurnsAhead() {
        return true;
    }

    @Override
    protected boolean keepsTimes() {
        return false;
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }

    @Override
    protected int distinctKeys() {
        return 15_000;
    }

    @Override
    protected List<String> reservedSuffixes() {
        return List.of("/owner", "/", "%", "%25", "%252F", "0");
    }

    @Test
    void aListingGoesOnAfterTheLongestKey() {
        LockBackend backend = bareBackend(LONG_LEASE);
        List<Claim> claims = Stream.of("a", "b")
                .map(name -> new Claim("/".repeat(1023) + name, name, LONG_LEASE))
                .toList();
        claims.forEach(claim -> answer(backend.acquire(claim, false)));
        closeLater(() -> claims.forEach(claim -> answer(backend.release(claim))));

        List<String> listed = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            KeyPage page = answer(backend.list(cursor, 1));
            listed.addAll(page.keys());
            assertThat(page.next()).isNotEqualTo(cursor);
            cursor = page.next();
        }

        assertThat(listed).contains(claims.get(0).key(), claims.get(1).key());
    }
}
