package io.lockonce.test;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockAdmin;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a store must do for operators. It is part of {@link LockBackendContract}. */
public abstract class AdministrationContract extends SharingContract {

    /** For subclasses. */
    protected AdministrationContract() {}

    /** Tells whether the store has a clock, and so can give {@link LockState#since}. */
    protected boolean keepsTimes() {
        return true;
    }

    @Test
    void theStoreSaysWhoHoldsAndWaitsAndSinceWhen() {
        LockBackend backend = bareBackend(LONG_LEASE);
        if (lacks(backend, Ability.ADMINISTRATION)) {
            return;
        }
        Instant before = Instant.now().minusSeconds(1);
        Claim first = claim(LONG_LEASE);
        Claim second = claim(LONG_LEASE);
        Claim third = claim(LONG_LEASE);
        enter(backend, first);
        assertThat(answer(backend.acquire(claim(LONG_LEASE), false)))
                .isEqualTo(new AcquireOutcome.Taken(first.owner()));
        assertThat(answer(backend.acquire(second, true))).isEqualTo(new AcquireOutcome.Taken(first.owner()));
        awaitState(1, 1);
        assertKeptOut(backend, third, true);
        if (keepsTimes()) {
            assertThat(state().since().get(first.owner()))
                    .isBetween(before, Instant.now().plusSeconds(1));
            assertThat(state().since().get(second.owner()))
                    .isBetween(before, Instant.now().plusSeconds(1));
        } else {
            assertThat(state().since()).isEmpty();
        }

        answer(backend.release(first));
        eventually().untilAsserted(() -> enter(backend, second));
        eventually()
                .untilAsserted(() -> assertThat(answer(backend.acquire(third, true)))
                        .isEqualTo(new AcquireOutcome.Taken(second.owner())));
        answer(backend.release(third));
        answer(backend.release(second));
    }

    @Test
    void pagesListEveryHeldKeyAsItWasGiven() {
        LockEngine jvm = jvm();
        if (!abilities().contains(Ability.ADMINISTRATION)) {
            return;
        }
        List<String> keys = Stream.concat(
                        IntStream.range(0, 30).mapToObj(String::valueOf),
                        Stream.of("}:lock:*", "a/b+c%41 .", "订单".repeat(40)))
                .map(end -> key + end)
                .toList();
        LockAdmin admin = jvm().admin();
        String backend = admin.backends().get(0);
        try (LockHandle held = jvm.acquire(LockRequest.of(keys))) {
            List<String> listed = new ArrayList<>();
            String cursor = null;
            int pages = 0;
            do {
                LockAdmin.Page page = admin.list(backend, cursor, 5);
                page.locks().forEach(status -> listed.add(status.key()));
                cursor = page.next();
                pages++;
            } while (cursor != null);
            assertThat(listed).containsAll(keys);
            assertThat(pages).isGreaterThan(1);
        }
    }

    @Test
    void aRevokedHolderCannotRenewButKeepsRivalsOutUntilItLetsGo() {
        LockBackend backend = bareBackend(LONG_LEASE);
        if (lacks(backend, Ability.ADMINISTRATION)) {
            return;
        }
        LockBackend operator = bareBackend(LONG_LEASE);
        Claim holder = claim(LONG_LEASE);
        Claim waiter = claim(LONG_LEASE);
        long token = enter(backend, holder);
        assertKeptOut(backend, waiter, true);
        assertThat(answer(operator.revoke(key, waiter.owner()))).as("a waiter").isFalse();
        assertThat(answer(operator.revoke(key + "-other", holder.owner())))
                .as("another key")
                .isFalse();
        assertThat(answer(backend.renew(List.of(holder)))).hasExactlyElementsOfTypes(Renewal.Extended.class);

        assertThat(answer(operator.revoke(key, holder.owner()))).isTrue();
        assertThat(answer(operator.revoke(key, holder.owner()))).as("repeated").isTrue();
        eventually()
                .untilAsserted(() -> assertThat(answer(backend.renew(List.of(holder))))
                        .hasExactlyElementsOfTypes(Renewal.Gone.class));
        assertKeptOut(backend, waiter, true);
        assertThat(state().holders()).containsExactly(holder.owner());
        assertThat(state().revoked()).containsExactly(holder.owner());

        answer(backend.release(holder));
        eventually().untilAsserted(() -> assertThat(enter(backend, waiter)).isGreaterThan(token));
        assertThat(state().revoked()).isEmpty();
        answer(backend.release(waiter));
    }

    @Test
    void revokingOneOfSeveralHoldersKeepsItsPermitTakenAndLeavesTheOthers() {
        LockBackend backend = bareBackend(LONG_LEASE);
        if (lacks(backend, Ability.ADMINISTRATION) || lacks(backend, Ability.SHARING)) {
            return;
        }
        Claim strict = claim(LONG_LEASE).withLimit(2);
        Claim other = claim(LONG_LEASE).withLimit(3);
        Claim waiter = claim(LONG_LEASE).withLimit(3);
        enter(backend, strict);
        enter(backend, other);
        assertThat(answer(backend.revoke(key, strict.owner()))).isTrue();
        assertThat(answer(backend.renew(List.of(strict, other))))
                .hasExactlyElementsOfTypes(Renewal.Gone.class, Renewal.Extended.class);
        assertKeptOut(backend, waiter, true);
        assertThat(state().revoked()).containsExactly(strict.owner());

        answer(backend.release(strict));
        enter(backend, waiter);
        answer(backend.release(other));
        answer(backend.release(waiter));
        awaitState(0, 0);
    }

    @Test
    void aForcedReleaseTellsTheHolderBeforeTheNextEnters() throws Exception {
        LockEngine jvm = jvm(port -> port, shortLease());
        if (!abilities().contains(Ability.ADMINISTRATION)) {
            return;
        }
        LockEngine other = jvm();
        CompletableFuture<Void> told = new CompletableFuture<>();
        AsyncLockHandle stuck = answer(jvm.acquireAsync(LockRequest.of(key)));
        stuck.onLost(() -> told.complete(null));
        Future<Boolean> next = inBackground(() -> other.execute(key, lock -> stuck.isHeld()));
        awaitState(1, 1);

        assertThat(other.admin()
                        .revoke(
                                other.admin().backends().get(0),
                                key,
                                state().holders().get(0)))
                .isTrue();
        answer(told);
        assertThat(next.get())
                .as("the first still thought that it held the lock")
                .isFalse();
    }
}
