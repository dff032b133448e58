package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** How a step whose outcome is unknown is listed, looked up and resolved, on every store. */
abstract class UnknownOutcomeContract extends StepFixture {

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
}
