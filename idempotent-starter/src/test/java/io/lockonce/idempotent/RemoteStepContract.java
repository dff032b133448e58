package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.RecordHandle;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.CallProgress.State;
import io.lockonce.idempotent.internal.store.CallProgress.Step;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What holds for steps in a store that an instance can be cut off from. */
abstract class RemoteStepContract extends StepContract {

    /** Tells whether a local step commits together with its record. */
    abstract boolean isAtomic();

    @Test
    void aCallThatHasLostItsLeaseRecordsNoMoreStepsAndItsSuccessorGoesOn() throws Exception {
        IdempotencyRequest keyed = with(IdempotencyRequest.ofKey(key, "keyed"));
        IdempotencyRequest keyless = with(IdempotencyRequest.ofKey(key, "keyless"));
        IdempotencyRequest between = with(IdempotencyRequest.ofKey(key, "between"));
        CountDownLatch inside = new CountDownLatch(3);
        CompletableFuture<String> resume = new CompletableFuture<>();
        Function<String, String> stall = id -> {
            inside.countDown();
            return resume.join();
        };
        try (Relay relay = new Relay();
                RunningApplication cut = start(relay::route, "lockonce.idempotent.lease-time=1s");
                RunningApplication next = start(port -> port, "lockonce.idempotent.lease-time=1s")) {
            List<CompletableFuture<String>> stalled = List.of(
                    stalled(cut, keyed, call -> call.outside("charge", String.class, id -> stall.apply(charge(id)))),
                    stalled(cut, keyless, call -> call.outsideOnce("charge", String.class, stall::apply)),
                    stalled(cut, between, call -> {
                        call.local("reserve", () -> cut.act(key + " reserved"));
                        stall.apply("");
                        return call.local("book", String.class, () -> cut.act(key));
                    }));
            try {
                eventually().until(() -> inside.getCount() == 0);
                relay.cut();
                eventually().until(() -> listed().size() == 3);
                assertThat(listed())
                        .filteredOn(UnfinishedCall::blocked)
                        .extracting(UnfinishedCall::key)
                        .containsExactly("keyless");

                CompletableFuture<String> refused =
                        stalled(next, keyless, call -> call.outsideOnce("charge", String.class, this::charge));
                CompletableFuture<String> booked = stalled(next, between, call -> {
                    call.local("reserve", () -> next.act(key + " reserved"));
                    return call.local("book", String.class, () -> next.act(key));
                });
                steps(next, keyed, call -> call.outside("charge", String.class, this::charge));
                assertThatThrownBy(refused::join).hasCauseInstanceOf(IdempotencyOutcomeUnknownException.class);
                booked.join();
            } finally {
                relay.heal();
                resume.complete("late");
            }

            stalled.forEach(late -> assertThatThrownBy(late::join).hasMessageContaining("lost its lease"));
        }
        assertThat(sent).hasSize(2).containsOnly(sent.get(0));
        assertThat(List.of(first.effects(key + " reserved"), first.effects(key)))
                .containsOnly(1);
        assertThat(listed()).extracting(UnfinishedCall::key).containsExactly("keyless");
    }

    private CompletableFuture<String> stalled(
            RunningApplication on, IdempotencyRequest request, Function<IdempotentCall, String> steps) {
        return inBackground(
                () -> on.template.execute(request, String.class, () -> steps.apply(IdempotentCall.current())));
    }

    @Test
    void aLocalStepWhoseCommitSeemsToFailIsNeverRunTwice() throws Exception {
        assertThatThrownBy(() -> steps(
                        first,
                        call -> call.local("book", String.class, () -> {
                            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                                @Override
                                public void afterCommit() {
                                    throw new IllegalStateException("the reply was lost");
                                }
                            });
                            return first.act(key);
                        })))
                .hasMessage("the reply was lost");

        Steps<String> retry = call -> call.local("book", String.class, () -> second.act(key));
        if (isAtomic()) {
            steps(second, retry);
        } else {
            assertThatThrownBy(() -> steps(second, retry)).isInstanceOf(IdempotencyOutcomeUnknownException.class);
        }

        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aLocalStepWhoseCommitFailsIsNeverTakenAsDone() throws Exception {
        assertThatThrownBy(() -> steps(
                        first,
                        call -> call.local("book", String.class, () -> {
                            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                                @Override
                                public void beforeCommit(boolean readOnly) {
                                    throw new IllegalStateException("no commit");
                                }
                            });
                            return first.act(key);
                        })))
                .hasMessage("no commit");
        if (!isAtomic()) {
            second.template.resolveAsNotRun(listed().get(0));
        }

        steps(second, call -> call.local("book", String.class, () -> second.act(key)));

        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aLocalStepIsRolledBackIfItsRecordHasGoneMeanwhile() {
        assertThatThrownBy(() -> steps(
                        first,
                        call -> call.local("book", String.class, () -> {
                            inBackground(() -> record().delete()).join();
                            return first.act(key);
                        })))
                .hasMessageContaining("lost its lease");

        assertThat(first.effects(key)).isZero();
    }

    @Test
    void aProvidersAnswerIsRecordedOnceTheStoreIsBack() throws Exception {
        try (Relay relay = new Relay();
                RunningApplication cut = start(relay::route)) {
            assertThatThrownBy(() -> steps(
                            cut,
                            call -> call.outsideOnce("charge", String.class, id -> {
                                relay.cut();
                                return charge(id);
                            })))
                    .isInstanceOf(IdempotencyStoreException.class);
            relay.heal();
            eventually().until(() -> listed().size() == 1);
        }

        assertThat(steps(second, this::payOnce)).isEqualTo("charge 1");
    }

    @Test
    void aStepWhoseStartIsConfirmedOnlyAfterTheLeaseIsNeitherSentNorLeftUnknown() throws Exception {
        try (Relay relay = new Relay();
                RunningApplication slow = start(relay::route, "lockonce.idempotent.lease-time=1s")) {
            CompletableFuture<String> late = stalled(slow, request(), call -> {
                relay.stallRepliesOnce(() -> record().hasSteps());
                return call.outsideOnce("charge", String.class, this::charge);
            });
            eventually().until(() -> listed().size() == 1);
            relay.heal();

            assertThatThrownBy(late::join).hasCauseInstanceOf(IdempotencyException.class);
            assertThat(sent).isEmpty();
            eventually().until(() -> listed().isEmpty());
        }

        assertThat(steps(second, this::payOnce)).isEqualTo("charge 1");
    }

    @Test
    void aWriteThatComesLateOrFromAnEarlierOwnerChangesNoStep() {
        IdempotencyRequest.Settings settings = request().settings();
        RecordStore store = first.context
                .getBean(RecordStoreRegistry.class)
                .of(settings)
                .recorder(settings, null, null)
                .store();
        RecordClaim claim = new RecordClaim(Sha256.of(key), "owner", "-", "-", Duration.ofMinutes(1), true);
        CallProgress none =
                new CallProgress(1, 0, "shop", key, null, new Caller(null, null), null, true, Duration.ZERO, List.of());
        CallProgress begun =
                none.with(new Step("charge", State.SENT_ONCE, 1, "")).after(none);
        store.claim(claim);
        assertThat(store.saveProgress(claim, begun)).isTrue();

        assertThat(store.saveProgress(claim, none)).isFalse();
        store.pause(claim.id(), claim.owner());
        assertThat(store.saveProgress(claim, none.after(begun))).isFalse();

        assertThat(store.find(claim.id()).flatMap(CallProgress::in)).contains(begun);
    }

    @Test
    void anApplicationThatSharesTheStoreNeitherListsNorResolvesTheCall() {
        UnfinishedCall stopped = leaveUnknown(request());

        try (RunningApplication other = start(port -> port, "spring.application.name=warehouse")) {
            assertThat(other.template.unknownOutcomes(null, Duration.ZERO, null, 100))
                    .isEmpty();
            assertThatThrownBy(() -> other.template.resolveAsNotRun(stopped)).isInstanceOf(IllegalStateException.class);
        }
    }

    private RecordHandle record() {
        return second.context.getBean(IdempotencyEngine.class).locate(request()).orElseThrow();
    }
}
