package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.support.transaction.TransactionTracker;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.transaction.UnexpectedRollbackException;

/** What holds for the steps of a call, on every store. */
abstract class StepContract extends StepFixture {

    @Test
    void aRetryReplaysTheFinishedStepsAndGoesOn() throws Exception {
        List<Object> seen = new CopyOnWriteArrayList<>();
        Steps<String> firstTwo = call -> {
            seen.add(call.local("reserve", String.class, () -> first.act(key)));
            seen.add(call.outside("charge", Charge.class, id -> new Approved(charge(id), Map.of("cents", 5L))));
            return "";
        };
        assertThatThrownBy(() -> steps(
                        first,
                        call -> firstTwo.run(call)
                                + call.local("book", String.class, () -> {
                                    first.act(key + " booked");
                                    throw new IOException("no luck");
                                })))
                .hasMessage("no luck");
        assertThat(first.effects(key + " booked")).isZero();

        String booked = steps(
                second,
                request().waitTime(Duration.ZERO),
                call -> firstTwo.run(call) + call.local("book", String.class, () -> second.act(key + " booked")));

        assertThat(seen.subList(2, 4)).isEqualTo(seen.subList(0, 2));
        assertThat(List.of(first.effects(key), sent.size(), first.effects(key + " booked")))
                .containsOnly(1);
        assertThat(steps(first, call -> "again")).isEqualTo(booked);
        assertThat(listed()).isEmpty();
    }

    @Test
    void anOutsideStepHasNoTransactionAndHoldsNoConnection() throws Exception {
        assertThat(steps(first, call -> {
                    call.local("reserve", () -> first.act(key));
                    return call.outside(
                            "charge",
                            String.class,
                            id -> TransactionTracker.inTransaction() + " " + first.activeConnections());
                }))
                .isEqualTo("false 0");
    }

    @Test
    void theOutgoingKeyIsTheSameOnARetryAndDiffersBetweenStepsCallsAndTenants() throws Exception {
        assertThatThrownBy(() -> steps(first, call -> call.outside("charge", String.class, this::timeOut)))
                .isInstanceOf(SocketTimeoutException.class);
        Steps<String> two = call ->
                call.outside("charge", String.class, this::charge) + call.outside("fee", String.class, this::charge);

        steps(second, two);
        steps(second, with(IdempotencyRequest.ofKey(key, "order 8")).payload(100), two);
        steps(second, request().caller(new Caller("other tenant", "ann")), two);

        assertThat(sent.get(1)).isEqualTo(sent.get(0));
        assertThat(sent.subList(1, 7)).doesNotHaveDuplicates().allMatch(id -> id.matches("[0-9a-f]{32}"));
    }

    @Test
    void anotherPayloadCannotGoOnWithTheSteps() {
        assertThatThrownBy(() -> steps(first, call -> call.outside("charge", String.class, this::timeOut)))
                .isInstanceOf(SocketTimeoutException.class);

        assertThatThrownBy(() -> steps(second, request().payload(200), this::payOnce))
                .isInstanceOf(IdempotencyConflictException.class);
    }

    @Test
    void aCallThatFailsBeforeAnyStepIsRecordedLeavesNothing() {
        assertThatThrownBy(() -> steps(
                        first,
                        call -> call.local("reserve", String.class, () -> {
                            throw new IOException("sold out");
                        })))
                .hasMessage("sold out");

        assertThat(second.template.lookUp(request())).isEqualTo(KeyState.ABSENT);
    }

    @Test
    void aStepWithNoKeyNeverRunsAgainByItself() {
        UnfinishedCall stopped = leaveUnknown(request());

        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> steps(second, this::payOnce))
                    .isInstanceOf(IdempotencyOutcomeUnknownException.class)
                    .hasMessageContaining("step \"charge\"");
        }
        assertThatThrownBy(() -> steps(second, call -> call.outside("charge", String.class, this::charge)))
                .isInstanceOf(IdempotencyOutcomeUnknownException.class);

        assertThat(sent).hasSize(1);
        assertThat(listed())
                .containsExactly(new UnfinishedCall(
                        stopped.id(),
                        key,
                        "order 7",
                        new Caller(null, "ann"),
                        null,
                        stopped.began(),
                        List.of("reserve"),
                        "charge",
                        sent.get(0),
                        true));
    }

    @Test
    void aStepThatIsResolvedWithAResultIsReplayed() throws Exception {
        UnfinishedCall stopped = leaveUnknown(request());

        second.template.resolveAsDone(stopped, "found at the provider");

        assertThatIllegalStateException().isThrownBy(() -> second.template.resolveAsNotRun(stopped));
        assertThat(listed()).singleElement().matches(call -> !call.blocked());
        assertThat(steps(second, this::payOnce)).isEqualTo("found at the provider");
        assertThat(List.of(sent.size(), first.effects(key))).containsOnly(1);
    }

    @Test
    void aStepsResultIsNotTakenForTheCallsWhenItIsResolvedTwice() throws Exception {
        second.template.resolveAsDone(leaveUnknown(request()), "found");

        assertThatIllegalStateException()
                .isThrownBy(() -> second.template.resolveAsDone(listed().get(0), "found"))
                .withMessageContaining("no unknown step");

        assertThat(steps(second, call -> payOnce(call) + " and booked")).isEqualTo("found and booked");
    }

    @Test
    void aResultThatARetryCannotReadBlocksTheCallUntilItIsCorrected() throws Exception {
        second.template.resolveAsDone(leaveUnknown(request()), List.of("of another type"));

        assertThatThrownBy(() -> steps(second, this::payOnce)).isInstanceOf(IdempotencyOutcomeUnknownException.class);

        UnfinishedCall stuck = listed().get(0);
        assertThat(stuck.blocked()).isTrue();
        assertThat(stuck.unknownStep()).isEqualTo("charge");
        assertThatIllegalStateException()
                .isThrownBy(() -> second.template.resolveAsNotRun(stuck))
                .withMessageContaining("must not run again");
        second.template.resolveAsDone(stuck, "corrected");
        assertThat(steps(second, this::payOnce)).isEqualTo("corrected");
        assertThat(sent).hasSize(1);
    }

    @Test
    void aStepThatIsResolvedAsNotRunRunsAgainAlone() throws Exception {
        second.template.resolveAsNotRun(leaveUnknown(request()));

        assertThatIllegalStateException()
                .isThrownBy(() -> second.template.resolveAsNotRun(listed().get(0)))
                .withMessageContaining("would run again");
        assertThat(steps(second, this::payOnce)).isEqualTo("charge 2");
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aDecisionAboutAnEarlierTryIsRefused() {
        UnfinishedCall firstTry = leaveUnknown(request());
        first.template.resolveAsNotRun(firstTry);
        leaveUnknown(request());

        assertThatIllegalStateException()
                .isThrownBy(() -> second.template.resolveAsNotRun(firstTry))
                .withMessageContaining("List it again");

        assertThatThrownBy(() -> steps(second, this::payOnce)).isInstanceOf(IdempotencyOutcomeUnknownException.class);
        assertThat(sent).hasSize(2);
        assertThat(second.template.unknownOutcomes(key, Duration.ZERO, firstTry.id(), 1))
                .isEmpty();
    }

    @Test
    void aStepIsNotResolvedWithAResultThatCannotBeStored() {
        UnfinishedCall stopped = leaveUnknown(request());

        assertThatThrownBy(() -> second.template.resolveAsDone(stopped, "x".repeat(2 << 20)))
                .isInstanceOf(IllegalArgumentException.class);

        assertThat(listed()).containsExactly(stopped);
    }

    @Test
    void aCallThatCatchesTheRefusalOfAStepStaysListed() throws Exception {
        IdempotencyRequest request = request().recordFor(Declined.class);
        UnfinishedCall stopped = leaveUnknown(request);
        Steps<String> pending = call -> {
            assertThatThrownBy(() -> payOnce(call)).isInstanceOf(IdempotencyOutcomeUnknownException.class);
            return "pending";
        };

        assertThat(steps(second, request, pending)).isEqualTo("pending");
        assertThat(listed()).containsExactly(stopped);
        assertThatThrownBy(() -> steps(second, request, call -> {
                    pending.run(call);
                    throw new Declined(0);
                }))
                .isInstanceOf(Declined.class);
        assertThat(listed()).containsExactly(stopped);

        second.template.resolveAsDone(stopped, "paid");
        assertThat(steps(second, request, this::payOnce)).isEqualTo("paid");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aCallThatCatchesItsOwnTimeoutIsCompletedWithAWarning(CapturedOutput log) throws Exception {
        steps(first, call -> catchThrowable(() -> call.outsideOnce("text", String.class, this::timeOut)));

        assertThat(second.template.lookUp(request())).isEqualTo(KeyState.COMPLETED);
        eventually().until(() -> log.getAll().contains("although the outcome of its step \"text\" is unknown"));
    }

    @Test
    void aStepWhoseExceptionCannotBeStoredIsNeverReplayedAsASuccess() {
        IdempotencyRequest request = request().recordFor(Declined.class);
        Steps<String> pay = call -> {
            try {
                call.local("reserve", () -> {
                    throw new DeclinedWithAStream();
                });
            } catch (Declined e) {
                throw new IOException("could not tell the customer");
            }
            return call.outside("charge", String.class, this::charge);
        };
        assertThatThrownBy(() -> steps(first, request, pay)).isInstanceOf(IOException.class);

        assertThatThrownBy(() -> steps(second, request, pay)).isInstanceOf(IdempotencyOutcomeUnknownException.class);

        assertThat(sent).isEmpty();
    }

    @Test
    void aRequestThatFollowsASlowLookUpCountsAsBegunAfterIt() throws Exception {
        leaveUnknown(request());
        AtomicReference<Instant> lookedUp = new AtomicReference<>();
        assertThatThrownBy(() -> steps(
                        first,
                        call -> call.outsideOnce("charge", String.class, this::timeOut, (id, began) -> {
                            lookedUp.set(Instant.now());
                            eventually()
                                    .until(() ->
                                            Instant.now().isAfter(lookedUp.get().plusMillis(2)));
                            return Optional.empty();
                        })))
                .isInstanceOf(SocketTimeoutException.class);

        String began = steps(
                second,
                call -> call.outsideOnce("charge", String.class, this::charge, (id, at) -> Optional.of(at.toString())));

        assertThat(Instant.parse(began)).isAfter(lookedUp.get());
    }

    @Test
    void aLookUpSettlesAnUnknownOutcome() throws Exception {
        Instant before = Instant.now().minusMillis(1);
        leaveUnknown(request());

        assertThatThrownBy(() -> steps(
                        second,
                        call -> call.outsideOnce("charge", String.class, this::charge, (id, began) -> {
                            throw new IOException("too early to say");
                        })))
                .hasMessage("too early to say");
        String result = steps(
                second,
                call -> call.outsideOnce("charge", String.class, this::charge, (id, began) -> {
                    assertThat(began).isBetween(before, Instant.now());
                    return Optional.of("found " + id);
                }));

        assertThat(sent).hasSize(1);
        assertThat(result).isEqualTo("found " + sent.get(0));
    }

    @Test
    void aLookUpThatFindsNothingLetsTheStepRunAgain() throws Exception {
        leaveUnknown(request());

        assertThat(steps(
                        second,
                        call -> call.outsideOnce(
                                "charge", String.class, this::charge, (id, began) -> Optional.empty())))
                .isEqualTo("charge 2");
    }

    @Test
    void anExceptionThatShowsNoEffectLeavesNoUnknownOutcome() throws Exception {
        IdempotencyRequest request = request();
        assertThatThrownBy(() -> steps(
                        first,
                        request,
                        call -> call.outsideOnce("charge", String.class, id -> {
                            throw call.hadNoEffect(new ConnectException());
                        })))
                .isInstanceOf(ConnectException.class);

        assertThat(second.template.lookUp(request)).isEqualTo(KeyState.ABSENT);
        assertThat(steps(second, request, this::payOnce)).isEqualTo("charge 1");
    }

    @Test
    void anExceptionInRecordForIsTheOutcomeOfItsStep() {
        IdempotencyRequest request = request().recordFor(Declined.class);
        Steps<String> declined = call -> call.outsideOnce("charge", String.class, id -> {
            charge(id);
            throw new Declined(51);
        });
        assertThatThrownBy(() -> steps(first, request, call -> {
                    assertThatThrownBy(() -> declined.run(call)).isInstanceOf(Declined.class);
                    throw new IOException("could not release the stock");
                }))
                .isInstanceOf(IOException.class);

        assertThatThrownBy(() -> steps(second, request, declined))
                .isInstanceOfSatisfying(
                        Declined.class, again -> assertThat(again.code).isEqualTo(51));

        assertThat(sent).hasSize(1);
        assertThat(second.template.lookUp(request)).isEqualTo(KeyState.COMPLETED);
    }

    @Test
    void aStepThatHasThrownCanBeTriedAgainInTheSameCall() throws Exception {
        steps(first, call -> {
            assertThatThrownBy(() -> call.outside("charge", String.class, this::timeOut))
                    .isInstanceOf(IOException.class);
            return call.outside("charge", String.class, this::charge);
        });

        assertThat(sent).hasSize(2).containsOnly(sent.get(0));
    }

    @Test
    void aLocalStepThatIsMarkedForRollbackIsNotRecorded() {
        assertThatThrownBy(() -> steps(
                        first,
                        call -> call.local("reserve", String.class, () -> {
                            first.transaction().executeWithoutResult(inner -> inner.setRollbackOnly());
                            return first.act(key);
                        })))
                .isInstanceOf(UnexpectedRollbackException.class);

        assertThat(first.effects(key)).isZero();
        assertThat(second.template.lookUp(request())).isEqualTo(KeyState.ABSENT);
    }

    @Test
    void aResultOverTheLimitRollsALocalStepBackAndNeverRepeatsAnOutsideOne() {
        String large = "x".repeat(2 << 20);
        assertMisuse(request(), call -> call.local("reserve", String.class, () -> first.act(key) + large), "too large");
        assertThat(first.effects(key)).isZero();

        Steps<String> failsAfterwards = call -> {
            call.outside("charge", String.class, id -> charge(id) + large);
            throw new IOException();
        };
        assertThatThrownBy(() -> steps(first, failsAfterwards)).isInstanceOf(IOException.class);
        assertThatThrownBy(() -> steps(second, failsAfterwards))
                .isInstanceOf(IdempotencyOutcomeUnknownException.class)
                .hasMessageContaining("too large");
        assertThat(sent).hasSize(1);
    }

    @Test
    void misuseFailsTheFirstCall() throws Exception {
        assertMisuse(request(), call -> first.transaction().execute(open -> payOnce(call)), "inside a transaction");
        assertThatIllegalStateException()
                .isThrownBy(() -> first.transaction()
                        .execute(open -> first.template.execute(
                                request(), String.class, () -> payOnce(IdempotentCall.current()))))
                .withMessageContaining("inside a transaction");
        assertMisuse(request().onUnknownOutcome(UnknownOutcome.REJECT).consumerGroup("other"), this::payOnce, "REJECT");
        assertMisuse(with(IdempotencyRequest.ofSubmit(key, 1)), this::payOnce, "use @Idempotent");
        assertMisuse(request(), call -> call.outside("read", InputStream.class, id -> null), "stream");
        assertThat(sent).isEmpty();
        assertMisuse(request(), call -> call.outside("outer", String.class, id -> payOnce(call)), "another step runs");
        assertMisuse(request(), call -> payOnce(call) + payOnce(call), "used twice");

        AtomicReference<IdempotentCall> escaped = new AtomicReference<>();
        steps(first, escaped::getAndSet);
        assertThatIllegalStateException()
                .isThrownBy(() -> payOnce(escaped.get()))
                .withMessageContaining("has ended");
        assertThatIllegalStateException()
                .isThrownBy(IdempotentCall::current)
                .withMessageContaining("no idempotent call");
    }

    private void assertMisuse(IdempotencyRequest request, Steps<?> steps, String hint) {
        assertThatIllegalStateException()
                .isThrownBy(() -> steps(first, request, steps))
                .withMessageContaining(hint);
    }

    @Test
    void aNestedCallHasStepsOfItsOwn() throws Exception {
        steps(first, outer -> {
            steps(
                    first,
                    with(IdempotencyRequest.ofKey(key, "inner")),
                    inner -> inner.outside("charge", String.class, this::charge));
            return IdempotentCall.current().outside("charge", String.class, this::charge);
        });

        assertThat(sent).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void unknownOutcomesAreListedInPagesOldestFirstAndRunningCallsAreNot() {
        List<UnfinishedCall> stopped = IntStream.range(0, 5)
                .mapToObj(i -> {
                    Instant last = Instant.now();
                    eventually().until(() -> Instant.now().isAfter(last.plusMillis(1)));
                    return leaveUnknown(with(IdempotencyRequest.ofKey(key, "订单 -1:" + i)));
                })
                .toList();
        Held running = hold(first, request().onUnknownOutcome(UnknownOutcome.REJECT));

        List<UnfinishedCall> page = first.template.unknownOutcomes(key, Duration.ZERO, null, 3);

        assertThat(stopped)
                .extracting(UnfinishedCall::key)
                .containsExactly("订单 -1:0", "订单 -1:1", "订单 -1:2", "订单 -1:3", "订单 -1:4");
        assertThat(page).isEqualTo(stopped.subList(0, 3));
        assertThat(first.template.unknownOutcomes(
                        key, Duration.ZERO, page.get(2).id(), 3))
                .isEqualTo(stopped.subList(3, 5));
        assertThat(first.template.unknownOutcomes(key, Duration.ofHours(1), null, 3))
                .isEmpty();
        assertThat(first.template.unknownOutcomes(null, Duration.ZERO, null, 1000))
                .containsAll(stopped);
        running.finish();
    }

    @Test
    void aCallUnderRejectIsListedAndResolved() {
        IdempotencyRequest one = request().onUnknownOutcome(UnknownOutcome.REJECT);
        hold(first, one).fail();
        second.template.resolveAsNotRun(listed().get(0));
        hold(first, one).fail();

        assertThat(listed()).singleElement().matches(call -> call.blocked() && "order 7".equals(call.key()));
        second.template.resolveAsDone(listed().get(0), "paid");

        assertThat(run(first, one)).isEqualTo("paid");
        assertThat(listed()).isEmpty();
    }

    @Test
    void stepsEndWithTheirRecord() throws Exception {
        IdempotencyRequest brief = request().retention(Duration.ofMillis(100));
        steps(first, brief, this::payOnce);

        eventually().until(() -> second.template.lookUp(brief) == KeyState.ABSENT);

        assertThat(steps(first, brief, this::payOnce)).isEqualTo("charge 2");
    }

    @Test
    void duplicatesThatRaceForAFailedCallRunEachStepOnce() {
        second.template.resolveAsNotRun(leaveUnknown(request()));

        List<CompletableFuture<String>> retries = IntStream.range(0, 12)
                .mapToObj(i -> inBackground(() -> (i % 2 == 0 ? first : second)
                        .template.execute(request(), String.class, () -> payOnce(IdempotentCall.current()))))
                .toList();

        assertThat(retries).extracting(CompletableFuture::join).containsOnly("charge 2");
        assertThat(first.effects(key)).isOne();
    }
}
