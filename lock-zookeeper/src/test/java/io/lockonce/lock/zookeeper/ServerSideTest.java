package io.lockonce.lock.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.server.Loopback;
import java.io.File;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks watches, transactions and counters, which can be seen only inside the server. */
class ServerSideTest {

    private static final Duration SESSION = Duration.ofSeconds(60);
    private static final String QUEUE = "/lockonce/locks/key";

    private final List<Claim> claims = new ArrayList<>();
    private final Queue<String> wakeUps = new ConcurrentLinkedQueue<>();
    private ZooKeeperServer server;
    private ServerCnxnFactory connections;
    private DataTree tree;
    private LockBackend backend;

    @BeforeEach
    void start(@TempDir File directory) throws Exception {
        server = new ZooKeeperServer(directory, directory, 3_000);
        connections = ServerCnxnFactory.createFactory(new InetSocketAddress(Loopback.HOST, 0), 0);
        connections.startup(server);
        tree = server.getZKDatabase().getDataTree();
        backend = ZooKeeperLockBackend.connectingTo(
                Loopback.HOST + ":" + connections.getLocalPort(), SESSION, "lockonce");
        answer(backend.start(new BackendListener() {
            @Override
            public void wake(String key) {
                wakeUps.add(key);
            }

            @Override
            public void lost(Claim claim, String reason) {}
        }));
    }

    @AfterEach
    void stop() throws Exception {
        claims.forEach(claim -> answer(backend.release(claim)));
        backend.close();
        connections.shutdown();
        server.getTxnLogFactory().close();
    }

    @Test
    void eachWaiterWatchesOnlyItsPredecessorAndRemovesItsWatch() {
        List<Claim> line = List.of(ask("key"), ask("key"), ask("key"));
        assertThat(tree.getWatchesByPath().toMap())
                .containsOnlyKeys(QUEUE + "/x_owner0_0000000000", QUEUE + "/x_owner1_0000000001");

        answer(backend.release(line.get(2)));
        answer(backend.release(line.get(1)));
        assertThat(tree.getWatchCount()).isZero();
    }

    @Test
    void aWaiterThatAsksAgainSendsNothing() {
        Claim holder = ask("key");
        Claim waiter = ask("key");
        for (int i = 0; i < 10; i++) {
            assertThat(backend.acquire(waiter, true)).isCompletedWithValue(new AcquireOutcome.Taken(holder.owner()));
        }
    }

    @Test
    void aFreeKeyCostsOneTransactionToLockAndOneToUnlock() {
        answer(backend.release(ask("first")));
        long before = server.getZxid();
        answer(backend.release(ask("key")));
        assertThat(server.getZxid() - before).isEqualTo(2);
    }

    @Test
    void leasesThatFallDueOneByOneShareTheirTransactions() {
        for (int i = 0; i < 300; i++) {
            ask("key" + i);
        }
        long before = server.getZxid();
        for (Claim claim : claims) {
            assertThat(answer(backend.renew(List.of(claim)))).hasExactlyElementsOfTypes(Renewal.Extended.class);
        }
        assertThat(server.getZxid() - before).isBetween(2L, 4L);
    }

    @Test
    void theQueueOfADeadJvmIsLeftToTheServerAsAContainer() {
        ask("key");
        assertThat(tree.getContainers()).containsExactly(QUEUE);
    }

    @Test
    void nobodyOvertakesWhenTheSequenceCounterRunsOut() throws Exception {
        Claim holder = ask("key");
        tree.setCversionPzxid(QUEUE, Integer.MAX_VALUE - 1, server.getZxid());
        Claim last = ask("key");
        List<Claim> late = List.of(claim("key"), claim("key"), claim("key"));
        assertThat(late.stream().map(claim -> backend.acquire(claim, true)).toList())
                .allSatisfy(stage -> assertThat(answer(stage)).isInstanceOf(AcquireOutcome.Taken.class));

        answer(backend.release(holder));
        assertThat(answer(backend.acquire(late.get(0), true))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(answer(backend.acquire(last, true))).isInstanceOf(AcquireOutcome.Granted.class);
        answer(backend.release(last));
        assertThat(answer(backend.acquire(late.get(0), true))).isInstanceOf(AcquireOutcome.Granted.class);
        assertThat(tree.getNode(QUEUE).getChildren()).containsExactly("x_owner2_0000000000");
    }

    @Test
    void sharersStateTheirLimitsAndTheLastToLeaveRemovesTheQueue() {
        Claim first = ask("key", Claim.READER);
        Claim second = ask("key", 2);
        assertThat(tree.getNode(QUEUE).getChildren())
                .containsExactlyInAnyOrder("s2147483647_owner0_0000000000", "s2_owner1_0000000001");

        answer(backend.release(first));
        assertThat(answer(backend.inspect("key")).holders()).containsExactly(second.owner());
        answer(backend.release(second));
        assertThat(tree.getNode(QUEUE)).isNull();
    }

    @Test
    void aClaimThatWillNotWaitJoinsOnlyIfItFits() {
        ask("key", 2);
        assertThat(answer(backend.acquire(claim("key", 2), false))).isInstanceOf(AcquireOutcome.Granted.class);

        int changes = tree.getNode(QUEUE).stat.getCversion();
        assertThat(answer(backend.acquire(claim("key", 3), false))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(tree.getNode(QUEUE).stat.getCversion()).isEqualTo(changes);
    }

    @Test
    void readersWatchTheNearestWriterAndOneThatLeavesDisturbsNoOther() {
        ask("key", Claim.READER);
        Claim writer = ask("key");
        Claim leaving = ask("key", Claim.READER);
        List<Claim> staying = List.of(ask("key", Claim.READER), ask("key", Claim.READER));

        answer(backend.release(leaving));
        assertThat(wakeUps).isEmpty();
        assertThat(tree.getWatchesByPath().toMap())
                .containsOnlyKeys(QUEUE + "/s2147483647_owner0_0000000000", QUEUE + "/x_owner1_0000000001");

        answer(backend.release(writer));
        assertThat(wakeUps).containsExactly("key", "key");
        assertThat(staying).allMatch(reader -> answer(backend.acquire(reader, true)) instanceof AcquireOutcome.Granted);
    }

    @Test
    void theLastReaderToGiveUpRemovesTheWatch() {
        ask("key");
        List.of(ask("key", Claim.READER), ask("key", Claim.READER)).forEach(reader -> answer(backend.release(reader)));
        assertThat(tree.getWatchCount()).isZero();
    }

    @Test
    void aWaiterForAPermitIsWokenByAnyHolder() {
        Claim farthest = ask("key", 2);
        ask("key", 2);
        Claim waiter = ask("key", 2);
        assertThat(wakeUps).isEmpty();

        answer(backend.release(farthest));
        assertThat(wakeUps).containsExactly("key");
        assertThat(answer(backend.acquire(waiter, true))).isInstanceOf(AcquireOutcome.Granted.class);
        assertThat(tree.getWatchCount()).isZero();
    }

    @Test
    void aReleasedPermitWakesOnlyTheFrontOfALongQueue() {
        List<Claim> line = Stream.generate(() -> ask("key", 3)).limit(60).toList();
        line.subList(3, 60).forEach(waiter -> answer(backend.acquire(waiter, true)));
        wakeUps.clear();

        answer(backend.release(line.get(0)));

        assertThat(wakeUps).hasSize(3);
    }

    @Test
    void aWaiterFarBackIsWokenForItsPermitThoughTwoAheadOfItNeverLeave() {
        List<Claim> line = Stream.generate(() -> ask("key", 3)).limit(10).toList();
        line.subList(0, 6).forEach(ahead -> answer(backend.release(ahead)));
        wakeUps.clear();

        answer(backend.release(line.get(7)));

        assertThat(wakeUps).isNotEmpty();
        assertThat(answer(backend.acquire(line.get(9), true))).isInstanceOf(AcquireOutcome.Granted.class);
    }

    private Claim ask(String key) {
        return ask(key, Claim.EXCLUSIVE);
    }

    private Claim ask(String key, int limit) {
        Claim claim = claim(key, limit);
        answer(backend.acquire(claim, true));
        return claim;
    }

    private Claim claim(String key) {
        return claim(key, Claim.EXCLUSIVE);
    }

    private Claim claim(String key, int limit) {
        Claim claim = new Claim(key, "owner" + claims.size(), SESSION).withLimit(limit);
        claims.add(claim);
        return claim;
    }

    private static <T> T answer(CompletionStage<T> stage) {
        return stage.toCompletableFuture().join();
    }
}
