package io.lockonce.lock.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.AuthEnableRequest;
import io.etcd.jetcd.api.AuthGrpc;
import io.etcd.jetcd.api.AuthRoleAddRequest;
import io.etcd.jetcd.api.AuthRoleGrantPermissionRequest;
import io.etcd.jetcd.api.AuthUserAddRequest;
import io.etcd.jetcd.api.AuthUserGrantRoleRequest;
import io.etcd.jetcd.api.Permission;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.LockAutoConfiguration;
import io.lockonce.support.SetupException;
import io.lockonce.test.server.EtcdCluster;
import io.lockonce.test.server.TestCertificate;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;

/** An application on a server that needs TLS and a password, and whose tokens expire after a second. */
class SecuredServerTest {

    private static final String SETTING = "lockonce.lock.etcd.";

    @TempDir
    private static Path folder;

    private static EtcdCluster server;

    static class Orders {

        @DistributedLock(name = "order", waitTime = "20s")
        public long pay() {
            return LockHandle.current().fencingToken();
        }
    }

    @BeforeAll
    static void startServer() throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(TestCertificate.writeTo(folder));
        server = EtcdCluster.start(
                1,
                "--cert-file=" + folder.resolve("cert.pem"),
                "--key-file=" + folder.resolve("key.pem"),
                "--bcrypt-cost=4",
                "--auth-token-ttl=1");
        try (Operator operator = new Operator(Operator.serversOf(server).withTls(trust.getTrustManagers(), null))) {
            AuthGrpc.AuthBlockingStub auth =
                    AuthGrpc.newBlockingStub(operator.channel).withWaitForReady();
            for (String name : List.of("root", "shop")) {
                auth.userAdd(AuthUserAddRequest.newBuilder()
                        .setName(name)
                        .setPassword("pa55 wörd")
                        .build());
                auth.roleAdd(AuthRoleAddRequest.newBuilder().setName(name).build());
                auth.userGrantRole(AuthUserGrantRoleRequest.newBuilder()
                        .setUser(name)
                        .setRole(name)
                        .build());
            }
            auth.roleGrantPermission(AuthRoleGrantPermissionRequest.newBuilder()
                    .setName("shop")
                    .setPerm(Permission.newBuilder()
                            .setPermType(Permission.Type.READWRITE)
                            .setKey(ByteString.copyFromUtf8("lockonce/"))
                            .setRangeEnd(ByteString.copyFromUtf8("lockonce0")))
                    .build());
            auth.authEnable(AuthEnableRequest.getDefaultInstance());
        }
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @Test
    void locksAndWatchesGoOnAfterEachTokenHasExpired() {
        application()
                .run(holder -> application().run(waiter -> {
                    for (int round = 0; round < 2; round++) {
                        CompletableFuture<Long> paid;
                        long token;
                        try (LockHandle lock =
                                holder.getBean(LockTemplate.class).acquire(LockRequest.of("order"))) {
                            token = lock.fencingToken();
                            await().until(() -> server.metric("etcd_debugging_mvcc_watcher_total ") == 0);
                            paid = CompletableFuture.supplyAsync(waiter.getBean(Orders.class)::pay);
                            await().until(() -> server.metric("etcd_debugging_mvcc_watcher_total ") == 1);
                        }
                        assertThat(paid.join()).isGreaterThan(token);
                        // A token expires only while it is not used.
                        Thread.sleep(2_500);
                    }
                    assertThat(server.metric("grpc_server_handled_total{grpc_code=\"Unauthenticated\""))
                            .isPositive();
                }));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "etcd.password=wrong | refuses the user name or the password",
                "etcd.password= | Set both of",
                "etcd.password= etcd.username= | needs a user",
                "prefix=other | denies permission",
                "etcd.ssl-bundle= | TLS with etcd has failed",
                "etcd.ssl-bundle=missing | Define it under spring.ssl.bundle",
                "etcd.endpoints=http://127.0.0.1:1 | Use https://",
                "etcd.endpoints=grpc://127.0.0.1:1 | must have the form",
                "etcd.endpoints=https://ann:secret@127.0.0.1:1 | Give the user and password apart"
            })
    void aWrongSettingFailsStartUpWithItsCure(String settings, String cure) {
        application()
                .withPropertyValues(Stream.of(settings.split(" "))
                        .map("lockonce.lock."::concat)
                        .toArray(String[]::new))
                .run(context -> assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
                        .isInstanceOf(SetupException.class)
                        .hasMessageContaining(cure)
                        .hasMessageNotContainingAny("secret", "pa55"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"etcd-1", " etcd-1:2379 ", "HTTP://etcd-1:2379/", "https://[::1]:2379"})
    void endpointsAreTakenAsPeopleWriteThem(String endpoint) {
        assertThat(EtcdServers.of(List.of(endpoint)).endpoints.get(0).getHost()).isIn("etcd-1", "[::1]");
    }

    private static ApplicationContextRunner application() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class, SslAutoConfiguration.class, LockAutoConfiguration.class))
                .withBean(Orders.class)
                .withPropertyValues(
                        SETTING + "endpoints=" + server.endpoints(port -> port).get(0),
                        SETTING + "username=shop",
                        SETTING + "password=pa55 wörd",
                        SETTING + "ssl-bundle=etcd",
                        "spring.ssl.bundle.pem.etcd.truststore.certificate=file:" + folder.resolve("cert.pem"));
    }
}
