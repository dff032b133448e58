package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.support.transaction.TransactionTracker;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.UnexpectedRollbackException;

/** What holds for the steps of a call, on every store. */
abstract class StepContract extends UnknownOutcomeContract {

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
