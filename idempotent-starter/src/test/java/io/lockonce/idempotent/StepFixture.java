package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;

/** A provider, and the means that the tests of steps share. */
abstract class StepFixture extends StoreFixture {

    /** The outgoing keys that the provider has been sent. */
    final List<String> sent = new CopyOnWriteArrayList<>();

    sealed interface Charge {}

    record Approved(String reference, Map<String, Object> details) implements Charge {}

    static class Declined extends Exception {
        private static final long serialVersionUID = 1;

        final int code;

        Declined(int code) {
            super("The card was declined");
            this.code = code;
        }
    }

    static class DeclinedWithAStream extends Declined {
        private static final long serialVersionUID = 1;

        final transient Object body = InputStream.nullInputStream();

        DeclinedWithAStream() {
            super(0);
        }
    }

    @FunctionalInterface
    interface Steps<T> {
        T run(IdempotentCall call) throws Exception;
    }

    @Override
    boolean transactional() {
        return false;
    }

    @BeforeEach
    void forgetTheProvidersCalls() {
        sent.clear();
    }

    /** Each test has an operation of its own, so that it lists only its own calls. */
    @Override
    IdempotencyRequest request() {
        return with(IdempotencyRequest.ofKey(key, "order 7")).payload(100);
    }

    String steps(RunningApplication on, IdempotencyRequest request, Steps<?> steps) throws Exception {
        return on.template.execute(request, String.class, () -> String.valueOf(steps.run(IdempotentCall.current())));
    }

    String steps(RunningApplication on, Steps<?> steps) throws Exception {
        return steps(on, request(), steps);
    }

    String charge(String outgoingKey) {
        sent.add(outgoingKey);
        return "charge " + sent.size();
    }

    String timeOut(String outgoingKey) throws IOException {
        charge(outgoingKey);
        throw new SocketTimeoutException();
    }

    List<UnfinishedCall> listed() {
        return second.template.unknownOutcomes(key, Duration.ZERO, null, 100);
    }

    UnfinishedCall leaveUnknown(IdempotencyRequest request) {
        assertThatThrownBy(() -> steps(first, request, call -> {
                    call.local("reserve", () -> first.act(key));
                    return call.outsideOnce("charge", String.class, this::timeOut);
                }))
                .isInstanceOf(SocketTimeoutException.class);
        return listed().get(listed().size() - 1);
    }

    String payOnce(IdempotentCall call) {
        call.local("reserve", () -> second.act(key));
        return call.outsideOnce("charge", String.class, this::charge);
    }
}
