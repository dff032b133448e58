package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.FailureKind;
import org.jspecify.annotations.Nullable;

/** One call from a binding. What the function throws is tried a few times, and then dead-lettered or dropped. */
record StreamDelivery(InputBinding binding) implements Delivery {

    @Override
    public boolean isFromContainer() {
        return true;
    }

    @Override
    public boolean retriesInPlace(FailureKind kind) {
        return kind == FailureKind.TRANSIENT || binding.dropsFailures();
    }

    @Override
    public boolean isStopping() {
        return binding.isStopped();
    }

    @Override
    public @Nullable Object fail(int index, FailureKind kind, Throwable failure) throws Throwable {
        if (retriesInPlace(kind)) {
            binding.giveBack(new MessageGivenBackException(failure));
        }
        throw failure;
    }
}
