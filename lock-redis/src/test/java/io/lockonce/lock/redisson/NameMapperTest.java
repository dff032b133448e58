package io.lockonce.lock.redisson;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.redis.RedisOptions;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.redisson.config.NameMapper;

/** A client whose names carry the calling thread's tenant. */
class NameMapperTest extends ContractFixture {

    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "none");

    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    private final RedissonClient redisson = Clients.connect(
            SERVER.port(),
            config -> config.setNameMapper(new NameMapper() {
                @Override
                public String map(String name) {
                    return TENANT.get() + ":" + name;
                }

                @Override
                public String unmap(String name) {
                    return name.substring(name.indexOf(':') + 1);
                }
            }),
            this::closeLater);

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedissonLockBackend.using(redisson, RedisOptions.DEFAULTS, "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return SERVER.call("KEYS *");
    }

    @BeforeEach
    void chooseTenant() {
        TENANT.set("acme");
        closeLater(TENANT::remove);
    }

    @Test
    void everyKeyIsTakenRenewedAndReleasedUnderTheCallersName() {
        LockEngine jvm = jvm(port -> port, shortLease());
        String names = "EXISTS acme:" + key + " acme:" + key + "b";

        try (LockHandle lock = jvm.acquire(LockRequest.of(List.of(key, key + "b")))) {
            eventually()
                    .during(shortLease().plusMillis(200))
                    .until(() -> SERVER.call(names).contains("2"));
            assertThat(lock.isHeld()).isTrue();
        }
        assertThat(SERVER.call(names)).containsExactly("0");
    }

    @Test
    void anotherTenantDoesNotReenter() {
        LockEngine jvm = jvm();
        try (LockHandle lock = jvm.acquire(LockRequest.of(key))) {
            TENANT.set("other");
            assertThatThrownBy(() -> jvm.acquire(LockRequest.of(key))).hasMessageContaining("is held as");
        }
    }
}
