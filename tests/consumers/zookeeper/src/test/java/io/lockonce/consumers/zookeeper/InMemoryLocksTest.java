package io.lockonce.consumers.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.consumers.zookeeper.Accounts.Account;
import io.lockonce.lock.LockLostException;
import io.lockonce.test.spring.InMemoryLockonce;
import io.lockonce.test.spring.Rival;
import io.lockonce.test.spring.TestLocks;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

/** The application names ZooKeeper as its backend, but is given no server. */
@SpringBootTest
@InMemoryLockonce
class InMemoryLocksTest {

    private static final Account ACCOUNT = new Account("a");

    @Autowired
    private Accounts accounts;

    @Autowired
    private TestLocks locks;

    @Test
    void aRivalKeepsTheMethodOut() {
        try (Rival rival = locks.holdAsRival("account:a")) {
            assertThat(accounts.change(ACCOUNT, () -> "entered")).isEqualTo("busy");
        }
        assertThat(accounts.change(ACCOUNT, () -> "entered")).isEqualTo("entered");
    }

    @Test
    void aLostLockFailsTheMethod() {
        assertThatThrownBy(() -> accounts.change(ACCOUNT, () -> {
                    locks.assertHeld("account:a");
                    locks.lose("account:a");
                    return "entered";
                }))
                .isInstanceOf(LockLostException.class);
    }
}
