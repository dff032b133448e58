package io.lockonce.samples.payments;

import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.IdempotentWork;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;

/** Passes each step on, and reports the kill points before, inside and after it. */
record WatchedSteps(IdempotentCall call, Consumer<KillPoint> watcher) implements IdempotentCall {

    @Override
    public <T, E extends Throwable> T local(String name, Class<T> type, IdempotentWork<T, E> work) throws E {
        return this.<T, E>around(name, () -> call.<T, E>local(name, type, () -> inside(name, work.run())));
    }

    @Override
    public <E extends Throwable> void local(String name, LocalAction<E> work) throws E {
        pass("BEFORE", name);
        call.<E>local(name, () -> {
            work.run();
            pass("INSIDE", name);
        });
        pass("AFTER", name);
    }

    @Override
    public <T, E extends Throwable> T outside(String name, Class<T> type, OutsideWork<T, E> work) throws E {
        return this.<T, E>around(name, () -> call.outside(name, type, watched(name, work)));
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(String name, Class<T> type, OutsideWork<T, E> work) throws E {
        return this.<T, E>around(name, () -> call.outsideOnce(name, type, watched(name, work)));
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(
            String name, Class<T> type, OutsideWork<T, E> work, LookUp<T, E> lookUp) throws E {
        LookUp<T, E> watchedLookUp = (key, began) -> {
            Optional<T> found = lookUp.find(key, began);
            return found.isPresent() ? inside(name, found) : found;
        };
        return this.<T, E>around(name, () -> call.outsideOnce(name, type, watched(name, work), watchedLookUp));
    }

    @Override
    public <E extends Throwable> E hadNoEffect(E exception) {
        return call.hadNoEffect(exception);
    }

    private <T, E extends Throwable> OutsideWork<T, E> watched(String name, OutsideWork<T, E> work) {
        return key -> {
            pass("ENTERING", name);
            return inside(name, work.run(key));
        };
    }

    private <T, E extends Throwable> T around(String name, IdempotentWork<T, E> step) throws E {
        pass("BEFORE", name);
        T result = step.run();
        pass("AFTER", name);
        return result;
    }

    private <T> T inside(String name, T result) {
        pass("INSIDE", name);
        return result;
    }

    private void pass(String place, String step) {
        watcher.accept(KillPoint.valueOf(place + "_" + step.toUpperCase(Locale.ROOT)));
    }
}
