package io.lockonce.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.RemoteLockBackendContract;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.ZooKeeperServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ZooKeeperLockBackendTest extends RemoteLockBackendContract {

    private static final String ROOT = "/lockonce/locks";

    private static ZooKeeperServer server;
    private static CuratorFramework operator;

    @BeforeAll
    static void startServer() throws Exception {
        server = ZooKeeperServer.start();
        operator = connect(CuratorFrameworkFactory.builder(), server.port());
    }

    @AfterAll
    static void stopServer() {
        operator.close();
        server.close();
    }

    @Override
    protected boolean countsTurnsAhead() {
        return true;
    }

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return ZooKeeperLockBackend.connectingTo(
                Loopback.HOST + ":" + ports.applyAsInt(server.port()), lease, "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return children(ROOT);
    }

    @Override
    protected Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.ADMINISTRATION);
    }

    @Override
    protected void restartServer() {
        server.restart();
    }

    @Override
    protected int distinctKeys() {
        return 15_000;
    }

    @Override
    protected List<String> reservedSuffixes() {
        return List.of("/x_owner_0000000000", "%", "%20", "~", "_");
    }

    /** With one server, ZooKeeper's client pauses for a second, and for up to another at random. */
    @Override
    protected Duration reconnectTime() {
        return Duration.ofSeconds(2);
    }

    @Override
    protected Duration outageLease() {
        return Duration.ofSeconds(8);
    }

    @Test
    void nodesHaveTheDocumentedLayout() throws Exception {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim holder = new Claim("order:42/a", "first", LONG_LEASE);
        Claim waiter = new Claim("order:42/a", "second", LONG_LEASE);
        AcquireOutcome.Granted granted = (AcquireOutcome.Granted) answer(backend.acquire(holder, true));
        answer(backend.acquire(waiter, true));

        String queue = "/lockonce/locks/order:42%2Fa";
        assertThat(children(queue)).containsExactlyInAnyOrder("x_first_0000000000", "x_second_0000000001");
        Stat node = operator.checkExists().forPath(queue + "/x_first_0000000000");
        assertThat(node.getEphemeralOwner()).isNotZero();
        assertThat(granted.token()).isEqualTo(node.getCzxid());

        answer(backend.release(holder));
        answer(backend.release(waiter));
        assertThat(operator.checkExists().forPath(queue)).isNull();
    }

    @Test
    void theLeaseIsTheSessionTimeoutWhateverTheClaimAsksFor() {
        LockBackend backend = bareBackend(Duration.ofSeconds(10));
        Claim claim = claim(Duration.ofHours(1));
        AcquireOutcome.Granted granted = (AcquireOutcome.Granted) answer(backend.acquire(claim, true));
        assertThat(granted.validity()).isBetween(Duration.ofSeconds(8), Duration.ofMillis(9_500));
        answer(backend.release(claim));
    }

    /** The server counts from when it made the session, and its follower may never report what came after. */
    @Test
    void aLeaseCountsTheTimeThatTheNewSessionsIdWasOnItsWay() {
        jvm().execute(key, LockHandle::fencingToken);
        relay.stallReplies();
        LockBackend backend = closeLater(newBackend(relay::route, Duration.ofSeconds(20)));
        LockEngine engine = closeLater(LockEngine.builder(backend).build());
        engine.connect();
        eventually().during(Duration.ofSeconds(4)).until(() -> relay.connections() == 1);

        CompletionStage<AcquireOutcome> asked = backend.acquire(claim(LONG_LEASE), true);
        relay.heal();

        assertThat(((AcquireOutcome.Granted) answer(asked)).validity()).isLessThan(Duration.ofSeconds(17));
    }

    @Test
    void aChildOfAnUnknownModeOrFormKeepsOthersOut() throws Exception {
        LockEngine jvm = jvm();
        for (String name : List.of("r_newer-version_0000000000", "unknown")) {
            String child = operator.create().creatingParentsIfNeeded().forPath(ROOT + "/" + key + "/" + name);
            assertThat(jvm.tryAcquire(LockRequest.of(key).waitTime(Duration.ofMillis(100))))
                    .isEmpty();
            awaitState(1, 0);
            operator.delete().forPath(child);
            assertThat(isFreeFor(jvm)).isTrue();
        }
    }

    @Test
    void aHolderWhoseNodeIsDeletedIsToldAndItsOtherLocksAreKept() throws Exception {
        LockEngine jvm = jvm(port -> port, shortLease());
        LockEngine rival = jvm();
        try (LockHandle before = jvm.acquire(LockRequest.of(key + "-before"));
                LockHandle after = jvm.acquire(LockRequest.of(key + "-after"))) {
            Future<Boolean> holder = holdInBackground(jvm, () -> new CountDownLatch(1).await(1, TimeUnit.MINUTES));
            operator.delete().forPath(nodeOf(state().holders().get(0)));

            assertThatThrownBy(holder::get)
                    .hasCauseInstanceOf(LockLostException.class)
                    .hasMessageContaining("no longer has it");
            assertThat(rival.tryAcquire(LockRequest.of(before.key()).waitTime(shortLease())))
                    .isEmpty();
            assertThat(List.of(before, after)).allMatch(LockHandle::isHeld);
            assertThat(entriesInStore()).doesNotContain(key);
        }
    }

    @Test
    void aWaiterWhoseNodeIsDeletedQueuesAgainAndOvertakesNobody() throws Exception {
        LockBackend backend = bareBackend(LONG_LEASE);
        List<Claim> claims = List.of(claim(LONG_LEASE), claim(LONG_LEASE), claim(LONG_LEASE));
        claims.forEach(claim -> answer(backend.acquire(claim, true)));
        operator.delete().forPath(nodeOf(claims.get(1).owner()));
        answer(backend.release(claims.get(0)));

        assertThat(answer(backend.acquire(claims.get(1), true))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(state().holders()).containsExactly(claims.get(2).owner());
        assertThat(state().waiters()).containsExactly(claims.get(1).owner());
        claims.forEach(claim -> answer(backend.release(claim)));
    }

    @Test
    void aHolderIsToldOfExpiryAndItsOldNodeGoesOnlyWhenTheWorkEnds() throws Exception {
        CuratorFramework client = client(CuratorFrameworkFactory.builder(), server.port());
        LockEngine jvm = engineOn(client);
        LockEngine rival = jvm();
        CompletableFuture<Boolean> mayFinish = new CompletableFuture<>();
        // If an assertion fails, closing the engine would otherwise wait a whole session timeout for the holder.
        closeLater(() -> mayFinish.complete(false));
        CompletableFuture<LockHandle> held = new CompletableFuture<>();
        Future<Boolean> holder = inBackground(() -> jvm.execute(key, lock -> {
            held.complete(lock);
            return mayFinish.join();
        }));
        LockHandle lock = held.get();

        expireInTheClientOnly(client);
        eventually().until(() -> !lock.isHeld());
        assertThat(jvm.tryAcquire(LockRequest.of(key + "-other"))).hasValueSatisfying(LockHandle::close);
        assertThat(isFreeFor(jvm)).isFalse();
        assertThat(isFreeFor(rival)).isFalse();

        mayFinish.complete(true);
        assertThatThrownBy(holder::get)
                .hasCauseInstanceOf(LockLostException.class)
                .hasMessageContaining("session ended");
        awaitState(0, 0);
    }

    @Test
    void aWaiterWhoseSessionExpiresEntersWithANodeOfTheNewSession() throws Exception {
        CuratorFramework client = client(CuratorFrameworkFactory.builder(), server.port());
        LockEngine jvm = engineOn(client);
        Future<Long> sessionOfNode;
        long oldSession = sessionOf(client);
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            sessionOfNode = inBackground(() -> jvm.execute(key, next -> {
                assertThat(state().waiters()).isEmpty();
                return operator.checkExists()
                        .forPath(nodeOf(state().holders().get(0)))
                        .getEphemeralOwner();
            }));
            awaitState(1, 1);
            expireInTheClientOnly(client);
        }
        assertThat(sessionOfNode.get()).isEqualTo(sessionOf(client)).isNotEqualTo(oldSession);
    }

    @Test
    void aLostCreateOfAnExpiredSessionIsNotAdopted() throws Exception {
        CuratorFramework client = client(CuratorFrameworkFactory.builder(), relay.route(server.port()));
        LockBackend backend = backendOn(client);
        Claim claim = claim(LONG_LEASE);
        answer(backend.acquire(claim, true));
        answer(backend.release(claim));
        relay.stallReplies();
        CompletionStage<AcquireOutcome> lost = backend.acquire(claim, true);
        awaitState(1, 0);
        expireInTheClientOnly(client);
        assertThatThrownBy(() -> answer(lost)).hasCauseInstanceOf(KeeperException.class);
        relay.heal();

        eventually()
                .ignoreExceptions()
                .until(() -> answer(backend.acquire(claim, true)) instanceof AcquireOutcome.Granted);
        assertThat(operator.checkExists().forPath(nodeOf(claim.owner())).getEphemeralOwner())
                .isEqualTo(sessionOf(client));
        assertThat(state().waiters()).isEmpty();
        answer(backend.release(claim));
    }

    @Test
    void theBackendRepeatsAFailedDeleteByItself() {
        LockBackend backend = started(newBackend(relay::route, LONG_LEASE));
        Claim claim = claim(LONG_LEASE);
        answer(backend.acquire(claim, true));
        relay.cut();
        assertThatThrownBy(() -> answer(backend.release(claim))).hasCauseInstanceOf(KeeperException.class);
        assertThat(state().holders()).hasSize(1);

        relay.heal();
        eventually().untilAsserted(() -> assertThat(entriesInStore()).doesNotContain(key));
    }

    @Test
    void theApplicationsClientKeepsItsNamespaceAndAclsAndStaysOpen() throws Exception {
        CuratorFramework client = client(
                CuratorFrameworkFactory.builder()
                        .namespace("shop/eu")
                        .authorization("digest", "shop:secret".getBytes(UTF_8))
                        .aclProvider(acls(ZooDefs.Ids.CREATOR_ALL_ACL)),
                server.port());
        LockEngine jvm = engineOn(client);
        try (LockHandle lock = jvm.acquire(LockRequest.of(key))) {
            String queue = ROOT + "/" + key;
            for (String path : List.of(
                    ROOT,
                    queue,
                    queue + "/" + client.getChildren().forPath(queue).get(0))) {
                assertThat(client.getACL().forPath(path))
                        .extracting(acl -> acl.getId().getScheme())
                        .containsExactly("digest");
            }
            assertThat(isFreeFor(jvm())).isTrue();

            LockEngine stranger = engineOn(operator.usingNamespace("shop/eu"));
            assertThatThrownBy(() -> stranger.acquire(LockRequest.of(key).waitTime(LockRequest.FOREVER)))
                    .isInstanceOf(LockBackendException.class)
                    .hasMessageContainingAll("NOAUTH", "/shop/eu" + queue);
        }
        jvm.close();
        assertThat(client.getChildren().forPath(ROOT)).isEmpty();
    }

    @Test
    void anInvalidAclEndsAnEndlessWait() throws Exception {
        LockEngine jvm = engineOn(client(
                CuratorFrameworkFactory.builder().aclProvider(acls(ZooDefs.Ids.CREATOR_ALL_ACL)), server.port()));
        assertThatThrownBy(() -> jvm.acquire(LockRequest.of(key).waitTime(LockRequest.FOREVER)))
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("INVALIDACL");
    }

    @Test
    void closingLeavesAHeldLockOnTheApplicationsClientForASessionTimeout() throws Exception {
        LockBackend backend =
                backendOn(client(CuratorFrameworkFactory.builder().sessionTimeoutMs(2_000), server.port()));
        answer(backend.acquire(claim(LONG_LEASE), true));
        answer(backend.acquire(claim(LONG_LEASE), true));
        long start = System.nanoTime();
        Future<Duration> closing = inBackground(() -> {
            backend.close();
            return Duration.ofNanos(System.nanoTime() - start);
        });

        awaitState(1, 0);
        awaitState(0, 0);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(2));
        assertThat(closing)
                .succeedsWithin(Duration.ofSeconds(15), InstanceOfAssertFactories.DURATION)
                .isGreaterThan(Duration.ofSeconds(2));
    }

    @Test
    void aRootInTheConnectStringIsUsedAndMustExist() throws Exception {
        LockBackend backend =
                closeLater(ZooKeeperLockBackend.connectingTo(server.connectString() + "/team", LONG_LEASE, "lockonce"));
        assertThatThrownBy(() -> answer(backend.start(new IgnoringListener())))
                .hasCauseInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("connect string");
        Claim claim = claim(LONG_LEASE);
        assertThatThrownBy(() -> answer(backend.acquire(claim, true)))
                .hasCauseInstanceOf(LockBackendException.class)
                .hasMessageContaining("connect string");

        operator.create().forPath("/team");
        answer(backend.acquire(claim, true));
        assertThat(children("/team" + ROOT)).containsExactly(key);
        assertThat(answer(backend.renew(List.of(claim)))).hasExactlyElementsOfTypes(Renewal.Extended.class);
        answer(backend.release(claim));
        assertThat(children("/team" + ROOT)).isEmpty();
    }

    @Test
    void aSessionIsRefusedMoreNodesThanTheServerCouldEndItWith() {
        LockEngine jvm = jvm();
        String stem = key + "x".repeat(1_000 - key.length());
        List<LockHandle> held = new ArrayList<>();
        assertThatThrownBy(() -> {
                    while (held.size() < 5_200) {
                        held.add(jvm.acquire(LockRequest.of(stem + held.size())));
                    }
                })
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("jute.maxbuffer");
        assertThat(held).hasSizeGreaterThan(4_000).allMatch(LockHandle::isHeld);

        held.forEach(LockHandle::close);
        assertThat(isFreeFor(jvm)).isTrue();
    }

    @Test
    void badSettingsAreRefused() {
        for (String connectString : List.of("", "host:port", "127.0.0.1:2181/root/")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ZooKeeperLockBackend.connectingTo(connectString, LONG_LEASE, "lockonce"))
                    .withMessageContaining("connect string");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ZooKeeperLockBackend.connectingTo(server.connectString(), Duration.ZERO, "lockonce"))
                .withMessageContaining("session timeout");
        assertThatIllegalArgumentException().isThrownBy(() -> ZooKeeperLockBackend.using(operator, "a/b"));
        assertThatThrownBy(() ->
                        backendOn(CuratorFrameworkFactory.newClient(server.connectString(), new RetryNTimes(0, 0))))
                .hasCauseInstanceOf(LockBackendException.class)
                .hasMessageContaining("Start it");
    }

    /** What Curator does when it has been disconnected for too long. The server keeps the session and its nodes. */
    private static void expireInTheClientOnly(CuratorFramework client) throws Exception {
        ZooKeeper handle = client.getZookeeperClient().getZooKeeper();
        // ZooKeeper sends the event first, and marks the handle as closed afterwards. Curator answers the event with
        // close(), which in between would end the session on the server too. That method needs this monitor.
        synchronized (handle) {
            handle.getTestable().injectSessionExpiration();
        }
    }

    private static long sessionOf(CuratorFramework client) throws Exception {
        return client.getZookeeperClient().getZooKeeper().getSessionId();
    }

    private String nodeOf(String owner) {
        String queue = ROOT + "/" + key;
        return queue + "/"
                + children(queue).stream()
                        .filter(name -> name.contains(owner))
                        .findAny()
                        .orElseThrow();
    }

    private static List<String> children(String path) {
        try {
            return operator.getChildren().forPath(path);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    private LockEngine engineOn(CuratorFramework client) {
        return closeLater(LockEngine.builder(ZooKeeperLockBackend.using(client, "lockonce"))
                .build());
    }

    private LockBackend backendOn(CuratorFramework client) {
        return started(ZooKeeperLockBackend.using(client, "lockonce"));
    }

    private LockBackend started(LockBackend backend) {
        answer(closeLater(backend).start(new IgnoringListener()));
        return backend;
    }

    private CuratorFramework client(CuratorFrameworkFactory.Builder builder, int port) throws Exception {
        return closeLater(connect(builder, port));
    }

    private static CuratorFramework connect(CuratorFrameworkFactory.Builder builder, int port) throws Exception {
        CuratorFramework client = builder.connectString(Loopback.HOST + ":" + port)
                .retryPolicy(new RetryNTimes(5, 200))
                .build();
        client.start();
        assertThat(client.blockUntilConnected(20, TimeUnit.SECONDS)).isTrue();
        return client;
    }

    private static ACLProvider acls(List<ACL> acl) {
        return new ACLProvider() {
            @Override
            public List<ACL> getDefaultAcl() {
                return ZooDefs.Ids.OPEN_ACL_UNSAFE;
            }

            @Override
            public List<ACL> getAclForPath(String path) {
                return path.contains(ROOT) ? acl : getDefaultAcl();
            }
        };
    }
}
