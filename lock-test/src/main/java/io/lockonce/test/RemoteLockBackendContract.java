package io.lockonce.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockInterruptedException;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What a backend must also do when its network or its server fails. */
public abstract class RemoteLockBackendContract extends LockBackendContract {

    /** The network of one JVM in each test. */
    protected final Relay relay = closeLater(new Relay());

    /** For subclasses. */
    protected RemoteLockBackendContract() {}

    /** Kills the server and starts it again, with only what that kind of server keeps by default. */
    protected abstract void restartServer();

    /** Returns a lease that is at least twice as long as the client needs to reconnect. */
    protected Duration outageLease() {
        return Duration.ofSeconds(4);
    }

    @AfterEach
    final void healNetwork() {
        relay.heal();
    }

    @Test
    void aGrantToAnInterruptedCallerIsUndone() throws Exception {
        LockEngine jvm = warmJvmBehindRelay(LONG_LEASE);
        relay.stallRepliesOnce(() -> !state().holders().isEmpty());
        CompletableFuture<Thread> caller = new CompletableFuture<>();
        Future<LockHandle> call = inBackground(() -> {
            caller.complete(Thread.currentThread());
            return jvm.acquire(LockRequest.of(key));
        });
        awaitState(1, 0);

        caller.get().interrupt();
        assertThatThrownBy(call::get).hasCauseInstanceOf(LockInterruptedException.class);
        relay.heal();
        awaitState(0, 0);
    }

    @Test
    void aWaitEndsOnTimeWhileTheStoreStallsAndItsLateRequestLocksNothing() {
        LockEngine jvm = warmJvmBehindRelay(LONG_LEASE);
        LockEngine rival = jvm();
        relay.stall();
        long start = System.nanoTime();
        assertThatThrownBy(() -> jvm.acquire(LockRequest.of(key).waitTime(Duration.ofMillis(500))))
                .isInstanceOf(LockBackendException.class);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofMillis(2_500));

        relay.heal();
        eventually().until(() -> !relay.holdsRequest());
        eventually().during(Duration.ofSeconds(1)).until(() -> isFreeFor(rival));
    }

    @Test
    void anAcquireWhoseReplyIsLostIsOneAcquisition() throws Exception {
        LockEngine jvm = warmJvmBehindRelay(LONG_LEASE);
        relay.stallRepliesOnce(() -> !state().holders().isEmpty());
        Future<List<String>> call = inBackground(
                () -> jvm.execute(LockRequest.of(key).waitTime(Duration.ofSeconds(15)), lock -> state().holders()));
        awaitState(1, 0);
        List<String> granted = state().holders();

        relay.cut();
        relay.heal();
        assertThat(call.get()).isEqualTo(granted);
        assertThat(isFreeFor(jvm())).isTrue();
    }

    @Test
    void aReleaseWhoseReplyIsLostDoesNotFailTheCall() throws Exception {
        LockEngine jvm = warmJvmBehindRelay(LONG_LEASE);
        CountDownLatch worked = new CountDownLatch(1);
        Future<String> call = inBackground(() -> jvm.execute(key, lock -> {
            relay.stallRepliesOnce(() -> state().holders().isEmpty());
            worked.countDown();
            return "done";
        }));
        worked.await();
        awaitState(0, 0);

        relay.cut();
        relay.heal();
        assertThat(call.get()).isEqualTo("done");
    }

    @Test
    void aReleaseThatCannotReachTheStoreIsRetriedInTheBackground() {
        String result = warmJvmBehindRelay(LONG_LEASE).execute(key, lock -> {
            relay.cut();
            return "done";
        });
        assertThat(result).isEqualTo("done");
        assertThat(state().holders()).hasSize(1);

        relay.heal();
        awaitState(0, 0);
    }

    @Test
    void aHolderSurvivesAnOutageOfAlmostHalfItsLease() {
        LockEngine rival = jvm();
        try (LockHandle lock = warmJvmBehindRelay(outageLease()).acquire(LockRequest.of(key))) {
            relay.cut();
            Duration outage = outageLease().multipliedBy(45).dividedBy(100);
            assertThat(tryFor(outage, rival)).isEmpty();
            relay.heal();
            assertThat(tryFor(outageLease(), rival)).isEmpty();
            assertThat(lock.isHeld()).isTrue();
        }
    }

    @Test
    void aHolderThatIsCutOffIsToldBeforeARivalEntersAndLeavesTheRivalAlone() throws Exception {
        LockEngine rival = jvm();
        LockEngine jvm = warmJvmBehindRelay(shortLease());
        AtomicBoolean told = new AtomicBoolean();
        CompletableFuture<LockHandle> held = new CompletableFuture<>();
        CompletableFuture<Boolean> mayFinish = new CompletableFuture<>();
        Future<Boolean> holder = inBackground(() -> jvm.execute(key, lock -> {
            lock.onLost(() -> told.set(true));
            held.complete(lock);
            return mayFinish.join();
        }));
        LockHandle stale = held.get();

        relay.stall();
        try (LockHandle lock = rival.acquire(LockRequest.of(key))) {
            assertThat(told).isTrue();
            assertThat(stale.isHeld()).isFalse();
            assertThat(lock.fencingToken()).isGreaterThan(stale.fencingToken());
            List<String> holders = state().holders();

            relay.heal();
            mayFinish.complete(true);
            assertThatThrownBy(holder::get).hasCauseInstanceOf(LockLostException.class);
            assertThat(jvm.tryAcquire(LockRequest.of(key + "-other"))).hasValueSatisfying(LockHandle::close);
            assertThat(state().holders()).isEqualTo(holders).hasSize(1);
        }
    }

    @Test
    void aKeyThatWasLostCanBeTakenAndRenewedAgain() {
        LockEngine rival = jvm();
        LockEngine jvm = warmJvmBehindRelay(shortLease());
        assertThatThrownBy(() -> jvm.execute(key, lock -> {
                    relay.cut();
                    return sleepUntilInterrupted();
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(Thread.interrupted()).isFalse();

        relay.heal();
        try (LockHandle lock = jvm.acquire(LockRequest.of(key))) {
            assertThat(tryFor(shortLease().multipliedBy(2), rival)).isEmpty();
            assertThat(lock.isHeld()).isTrue();
        }
    }

    @Test
    void aWaiterWhoseWakeUpIsLostStillEnters() throws Exception {
        LockEngine jvm = warmJvmBehindRelay(LONG_LEASE);
        Future<Long> waiter;
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            waiter = inBackground(() -> jvm.execute(key, LockHandle::fencingToken));
            awaitState(1, 1);
            relay.cut();
        }
        relay.heal();
        assertThat(waiter.get(reconnectTime().toMillis() + 1_000, TimeUnit.MILLISECONDS))
                .isPositive();
    }

    @Test
    void aWaiterEntersSoonAfterADeadHoldersLeaseLapses() throws Exception {
        LockEngine rival = jvm();
        LockEngine dying = warmJvmBehindRelay(shortLease());
        holdInBackground(dying, () -> sleepUntilInterrupted());

        relay.cut();
        assertThat(tryFor(shortLease().plusMillis(1_200), rival)).hasValueSatisfying(LockHandle::close);
    }

    @Test
    void tokensRiseAcrossARestartOfTheStore() {
        LockEngine jvm = jvm();
        long before = jvm.execute(key, LockHandle::fencingToken);
        restartServer();
        assertThat(jvm.execute(key, LockHandle::fencingToken)).isGreaterThan(before);
    }

    /** Returns how long the client may take to reconnect once the network is back. */
    protected Duration reconnectTime() {
        return Duration.ofMillis(500);
    }

    private LockEngine warmJvmBehindRelay(Duration lease) {
        LockEngine jvm = jvm(relay::route, lease);
        jvm.execute(key, LockHandle::fencingToken);
        state();
        return jvm;
    }
}
