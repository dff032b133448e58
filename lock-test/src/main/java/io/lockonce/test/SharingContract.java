package io.lockonce.test;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a store must do for readers and permits. It is part of {@link LockBackendContract}. */
public abstract class SharingContract extends ContractFixture {

    /** For subclasses. */
    protected SharingContract() {}

    /** Returns what the backend is meant to offer. The suite checks that it does, and that it refuses the rest. */
    protected Set<Ability> abilities() {
        return EnumSet.allOf(Ability.class);
    }

    /** Tells whether the backend is meant to give {@link AcquireOutcome.Taken#turnsAhead}, which is optional. */
    protected boolean countsTurnsAhead() {
        return false;
    }

    @Test
    void aWaiterIsToldHowFarBackItIsOrNothing() {
        LockBackend backend = bareBackend(LONG_LEASE);
        enter(backend, claim(LONG_LEASE));

        List<Integer> turns = Stream.generate(() -> answer(backend.acquire(claim(LONG_LEASE), true)))
                .limit(4)
                .map(refusal -> ((AcquireOutcome.Taken) refusal).turnsAhead())
                .toList();

        if (countsTurnsAhead()) {
            assertThat(turns).containsExactly(0, 1, 2, 3);
        } else {
            assertThat(turns).isSorted().allMatch(ahead -> ahead >= 0 && ahead <= 3);
        }
    }

    @Test
    void readersShareAndAWaitingWriterStopsLaterReaders() {
        LockBackend backend = bareBackend(LONG_LEASE);
        if (lacks(backend, Ability.SHARING)) {
            return;
        }
        Claim first = reader();
        Claim second = reader();
        Claim writer = claim(LONG_LEASE);
        Claim late = reader();
        long firstToken = enter(backend, first);
        long secondToken = enter(backend, second);
        assertThat(enter(backend, first)).as("asked twice").isEqualTo(firstToken);
        assertKeptOut(backend, writer, true);
        assertKeptOut(backend, reader(), false);
        assertKeptOut(backend, late, true);
        assertThat(state().holders()).containsExactlyInAnyOrder(first.owner(), second.owner());

        answer(backend.release(first));
        assertKeptOut(backend, writer, true);
        answer(backend.release(second));
        assertKeptOut(backend, late, true);
        long writerToken = enter(backend, writer);
        assertThat(writerToken).isGreaterThan(firstToken).isGreaterThan(secondToken);
        assertKeptOut(backend, late, true);
        assertThat(answer(backend.renew(List.of(first, writer))))
                .hasExactlyElementsOfTypes(Renewal.Gone.class, Renewal.Extended.class);

        answer(backend.release(writer));
        assertThat(enter(backend, late)).isGreaterThan(writerToken);
        assertKeptOut(backend, claim(LONG_LEASE), false);
        answer(backend.release(late));
        awaitState(0, 0);
    }

    @Test
    void theLowestLimitAmongTheHoldersCounts() {
        LockBackend backend = bareBackend(LONG_LEASE);
        if (lacks(backend, Ability.SHARING)) {
            return;
        }
        Claim strict = claim(LONG_LEASE).withLimit(2);
        Claim lax = claim(LONG_LEASE).withLimit(3);
        Claim third = claim(LONG_LEASE).withLimit(3);
        enter(backend, strict);
        enter(backend, lax);
        assertKeptOut(backend, reader(), false);
        assertKeptOut(backend, third, true);

        answer(backend.release(strict));
        enter(backend, third);
        assertKeptOut(backend, claim(LONG_LEASE).withLimit(2), false);
        assertThat(answer(backend.renew(List.of(strict, lax, third))))
                .hasExactlyElementsOfTypes(Renewal.Gone.class, Renewal.Extended.class, Renewal.Extended.class);
        answer(backend.release(lax));
        answer(backend.release(third));
        awaitState(0, 0);
    }

    @Test
    void claimsThatAskAtOnceNeverExceedThePermits() {
        List<LockBackend> backends = List.of(bareBackend(LONG_LEASE), bareBackend(LONG_LEASE));
        if (lacks(backends.get(0), Ability.SHARING)) {
            return;
        }
        for (int round = 0; round < 5; round++) {
            List<Claim> claims = Stream.generate(() -> claim(LONG_LEASE).withLimit(3))
                    .limit(8)
                    .toList();
            List<CompletionStage<AcquireOutcome>> answers = IntStream.range(0, claims.size())
                    .mapToObj(i -> backends.get(i % 2).acquire(claims.get(i), false))
                    .toList();
            assertThat(answers.stream().map(ContractFixture::answer))
                    .filteredOn(AcquireOutcome.Granted.class::isInstance)
                    .hasSizeBetween(1, 3);
            IntStream.range(0, claims.size())
                    .forEach(i -> answer(backends.get(i % 2).release(claims.get(i))));
        }
    }

    @Test
    void aDeadReadersShareExpiresWhileOthersRenew() {
        LockBackend living = bareBackend(LONG_LEASE);
        if (lacks(living, Ability.SHARING)) {
            return;
        }
        LockBackend dying = bareBackend(shortLease());
        Claim survivor = reader();
        enter(living, survivor);
        enter(dying, claim(shortLease()).withLimit(Claim.READER));
        assertThat(state().holders()).hasSize(2);
        dying.close();

        eventually().untilAsserted(() -> {
            assertThat(answer(living.renew(List.of(survivor)))).hasExactlyElementsOfTypes(Renewal.Extended.class);
            assertThat(state().holders()).containsExactly(survivor.owner());
        });
        Claim inItsPlace = claim(LONG_LEASE).withLimit(2);
        enter(living, inItsPlace);
        answer(living.release(inItsPlace));
        answer(living.release(survivor));
        assertThat(isFreeFor(jvm())).isTrue();
    }

    /** Checks that the backend states the ability truthfully, and returns whether it lacks it. */
    final boolean lacks(LockBackend backend, Ability ability) {
        assertThat(backend.abilities()).isEqualTo(abilities());
        return !abilities().contains(ability);
    }

    private Claim reader() {
        return claim(LONG_LEASE).withLimit(Claim.READER);
    }

    static long enter(LockBackend backend, Claim claim) {
        AcquireOutcome outcome = answer(backend.acquire(claim, true));
        assertThat(outcome).as("limit %d", claim.limit()).isInstanceOf(AcquireOutcome.Granted.class);
        return ((AcquireOutcome.Granted) outcome).token();
    }

    static void assertKeptOut(LockBackend backend, Claim claim, boolean queue) {
        assertThat(answer(backend.acquire(claim, queue)))
                .as("limit %d", claim.limit())
                .isInstanceOf(AcquireOutcome.Taken.class);
    }
}
