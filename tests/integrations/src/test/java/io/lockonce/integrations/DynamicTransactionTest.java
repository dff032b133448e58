package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.baomidou.dynamic.datasource.annotation.DSTransactional;
import com.baomidou.dynamic.datasource.tx.DsPropagation;
import com.baomidou.dynamic.datasource.tx.LocalTxUtil;
import com.baomidou.dynamic.datasource.tx.TransactionContext;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockAdmin;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.lock.spring.DistributedLock;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.support.AbstractPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;

/** dynamic-datasource's own transactions, of which no Spring transaction manager knows. */
class DynamicTransactionTest {

    @AutoClose
    private static final App APP = app(Work.class).start();

    @AutoClose
    private static final App TRANSACTION_OUTSIDE =
            app(Work.class, Outermost.class).start();

    private final Work work = APP.bean(Work.class);
    private final Effects effects = APP.effects();
    private final String key = Runs.newKey();

    private static App.Builder app(Class<?>... beans) {
        String prefix = "spring.datasource.dynamic.";
        return App.of(beans)
                .with(Library.BAOMIDOU, Library.LOCKS)
                .set("lockonce.lock.backend=local", "lockonce.lock.lease-time=600ms")
                .set("lockonce.lock.interrupt-on-loss=false", prefix + "primary=main")
                .set(prefix + "datasource.main.url=" + App.newH2(), prefix + "datasource.main.username=sa");
    }

    static class Work {

        @DSTransactional
        public void transaction(Runnable body) {
            body.run();
        }

        @DSTransactional(propagation = DsPropagation.REQUIRES_NEW)
        public void newTransaction(Runnable body) {
            body.run();
        }

        @DSTransactional(propagation = DsPropagation.NESTED)
        public void nested(Runnable body) {
            body.run();
        }

        @DistributedLock(key = "#key")
        public void locked(String key, Runnable body) {
            body.run();
        }

        @DSTransactional(rollbackFor = IOException.class)
        @DistributedLock(key = "#key")
        public void both(String key, Runnable body) {
            body.run();
        }

        @Idempotent(name = "joined", key = "#key", payload = "#key", waitTime = "0")
        public void once(String key, Runnable body) {
            body.run();
        }

        @Idempotent(name = "leased", key = "#key", payload = "#key", waitTime = "0", transactional = false)
        public void leased(String key, Runnable body) {
            body.run();
        }

        @Transactional
        @Idempotent(name = "declared", key = "#key", payload = "#key", waitTime = "0", transactional = false)
        public void leasedInSpringsTransaction(String key, Runnable body) {
            body.run();
        }
    }

    static class Outermost implements BeanPostProcessor, PriorityOrdered {

        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (name.equals("dynamicTransactionAdvisor")) {
                ((AbstractPointcutAdvisor) bean).setOrder(0);
            }
            return bean;
        }

        @Override
        public int getOrder() {
            return Ordered.HIGHEST_PRECEDENCE;
        }
    }

    static Stream<Named<App>> orders() {
        return Stream.of(Named.of("lock outside", APP), Named.of("transaction outside", TRANSACTION_OUTSIDE));
    }

    static Stream<Named<BiConsumer<String, Runnable>>> idempotentMethods() {
        Work bean = APP.bean(Work.class);
        return Stream.of(
                Named.of("in the transaction", bean::once),
                Named.of("under a lease", bean::leased),
                Named.of("under a lease, with @Transactional", bean::leasedInSpringsTransaction));
    }

    @AfterEach
    void theThreadIsLeftWithNoTransaction() {
        assertThat(TransactionContext.getXID()).isNull();
    }

    static class Plain {

        @DSTransactional
        public void transaction(Runnable body) {
            body.run();
        }
    }

    @Test
    void aStoreThatOpensInsideATransactionDoesNotCommitIt() {
        try (App late = app(Plain.class).start()) {
            assertThatThrownBy(() -> late.bean(Plain.class).transaction(() -> {
                        late.effects().add(key);
                        late.template().lookUp(IdempotencyRequest.ofKey("pay", key));
                        throw new IllegalStateException("declined");
                    }))
                    .hasMessage("declined");

            assertThat(late.effects().committed(key)).isZero();
        }
    }

    @Test
    void aLockIsHeldUntilTheCommit() {
        work.transaction(() -> {
            work.locked(key, () -> effects.add(key));
            assertThat(isFree()).isFalse();
        });

        assertThat(isFree()).isTrue();
        assertThat(effects.committed(key)).isOne();
    }

    @Test
    void aLockOutlastsInnerTransactionsAndEndsWithARollback() {
        assertThatThrownBy(() -> work.transaction(() -> {
                    work.locked(key, () -> effects.add(key));
                    work.newTransaction(() -> effects.add(key + " new"));
                    assertThatThrownBy(() -> work.nested(() -> {
                                throw new ArithmeticException();
                            }))
                            .isInstanceOf(ArithmeticException.class);
                    assertThat(isFree()).isFalse();
                    throw new ArithmeticException();
                }))
                .isInstanceOf(ArithmeticException.class);

        assertThat(isFree()).isTrue();
        assertThat(List.of(key, key + " new")).map(effects::committed).containsExactly(0, 1);
    }

    @Test
    void aTransactionThatIsBegunByHandKeepsTheLockToo() throws Exception {
        String xid = LocalTxUtil.startTransaction();
        work.locked(key, () -> effects.add(key));
        boolean freeBeforeCommit = isFree();
        LocalTxUtil.commit(xid);

        assertThat(freeBeforeCommit).isFalse();
        assertThat(isFree()).isTrue();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("orders")
    void aLostLockDoesNotCommit(App app) {
        List<Integer> outcomes = new ArrayList<>();

        assertThatThrownBy(() -> app.bean(Work.class).both(key, () -> {
                    TransactionContext.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void afterCompletion(int status) {
                            outcomes.add(status);
                        }
                    });
                    app.effects().add(key);
                    lose(app, LockHandle.current());
                }))
                .isInstanceOf(LockLostException.class);

        assertThat(app.effects().committed(key)).isZero();
        assertThat(outcomes).containsExactly(TransactionSynchronization.STATUS_ROLLED_BACK);
        assertThat(TransactionContext.getSynchronizations()).isEmpty();
    }

    @Test
    void aSwallowedLossDoesNotCommit() {
        assertThatThrownBy(() -> work.transaction(() -> assertThatThrownBy(() -> work.locked(key, () -> {
                    effects.add(key);
                    lose(APP, LockHandle.current());
                }))))
                .isInstanceOf(LockLostException.class);

        assertThat(effects.committed(key)).isZero();
    }

    @Test
    void aLossAfterTheMethodsOwnCommitDoesNotFailIt() {
        work.both(key, () -> {
            LockHandle lock = LockHandle.current();
            effects.add(key);
            TransactionContext.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    lose(APP, lock);
                }
            });
        });

        assertThat(effects.committed(key)).isOne();
    }

    @Test
    void aLockIsRefusedInsideASnapshot() {
        assertThatThrownBy(() -> work.transaction(() -> {
                    APP.bean(JdbcTemplate.class).execute((ConnectionCallback<Boolean>) connection -> {
                        connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                        return true;
                    });
                    work.locked(key, () -> {});
                }))
                .isInstanceOf(LockException.class)
                .hasMessageContaining("REPEATABLE READ");
    }

    @Test
    void aFenceWorksAndItsSwallowedRefusalDoesNotCommit() {
        Fence fence = APP.bean(Fence.class);
        work.transaction(() -> fence.check(key, 2));

        assertThatThrownBy(() -> work.transaction(() -> {
                    assertThatThrownBy(() -> fence.check(key, 1)).isInstanceOf(LockLostException.class);
                    effects.add(key);
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(effects.committed(key)).isZero();
    }

    @ParameterizedTest
    @MethodSource("idempotentMethods")
    void anIdempotentCallCountsOnlyIfTheTransactionCommits(BiConsumer<String, Runnable> method) {
        Runnable call = () -> method.accept(key, () -> effects.add(key));
        assertThatThrownBy(() -> work.transaction(() -> {
                    call.run();
                    throw new ArithmeticException();
                }))
                .isInstanceOf(ArithmeticException.class);

        work.transaction(() -> {
            call.run();
            call.run();
        });
        call.run();

        assertThat(effects.committed(key)).isOne();
    }

    @ParameterizedTest
    @MethodSource("idempotentMethods")
    void anIdempotentCallInARolledBackSavepointCanBeRepeated(BiConsumer<String, Runnable> method) {
        Runnable call = () -> method.accept(key, () -> effects.add(key));
        Background.onAnotherThread(() -> {
            work.transaction(() -> {
                effects.add(key + " before");
                assertThatThrownBy(() -> work.nested(() -> {
                    call.run();
                    throw new ArithmeticException();
                }));
            });
            return true;
        });

        call.run();

        assertThat(List.of(key, key + " before")).map(effects::committed).containsOnly(1);
    }

    @ParameterizedTest
    @MethodSource("idempotentMethods")
    void aSwallowedFailureOfAnIdempotentCallLeavesNoEffect(BiConsumer<String, Runnable> method) {
        var unused = catchThrowable(() -> work.transaction(() -> assertThatThrownBy(() -> method.accept(key, () -> {
            effects.add(key);
            throw new ArithmeticException();
        }))));

        assertThat(effects.committed(key)).isZero();
        method.accept(key, () -> effects.add(key));
        assertThat(effects.committed(key)).isOne();
    }

    @Test
    void aCallInTheTransactionCanFollowALeasedOne() {
        work.transaction(() -> {
            work.leased(key, () -> effects.add(key));
            work.once(key, () -> effects.add(key));
        });

        assertThat(effects.committed(key)).isEqualTo(2);
    }

    private static void lose(App app, LockHandle lock) {
        LockAdmin admin = app.bean(LockEngine.class).admin();
        admin.revoke(
                "local",
                lock.key(),
                admin.inspect("local", lock.key()).holders().get(0).id());
        Background.eventually().until(() -> !lock.isHeld());
    }

    private boolean isFree() {
        return Background.onAnotherThread(() -> {
            Optional<LockHandle> lock =
                    APP.bean(LockTemplate.class).tryAcquire(LockRequest.of(key).waitTime(Duration.ZERO));
            lock.ifPresent(LockHandle::close);
            return lock.isPresent();
        });
    }
}
