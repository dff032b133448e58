package io.lockonce.lock.spring.internal.reactor;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.support.advice.LockScope;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One subscription's lock, from the wait to the release. Nested calls find it in the subscriber context. */
final class ReactiveScope implements LockScope {

    private final @Nullable ReactiveScope outer;
    private final ReactiveTransaction transaction;
    private final CompletableFuture<AsyncLockHandle> acquiring;
    private final CompletableFuture<RuntimeException> anyLost = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    /** Set by whichever comes first: a loss, which cancels the work, or the commit, which is then left to finish. */
    private final AtomicBoolean decided = new AtomicBoolean();

    private volatile boolean committing;

    /** How many need the lock, starting with the subscription. It is released when this reaches zero. */
    private final AtomicInteger users = new AtomicInteger(1);

    private volatile @Nullable AsyncLockHandle handle;

    ReactiveScope(LockTemplate locks, LockRequest request, ContextView context) {
        outer = context.getOrDefault(ReactiveScope.class, null);
        transaction = new ReactiveTransaction(locks, request, context);
        List<AsyncLockHandle> enclosing = new ArrayList<>();
        for (ReactiveScope scope = outer; scope != null; scope = scope.outer) {
            enclosing.add(Objects.requireNonNull(scope.handle));
        }
        Set<String> held =
                enclosing.stream().flatMap(lock -> lock.keys().stream()).collect(Collectors.toSet());
        enclosing.addAll(transaction.borrow(
                request.keys().stream().filter(key -> !held.contains(key)).toList()));
        acquiring = locks.acquireAsync(request, enclosing);
    }

    Flux<Object> run(Flux<Object> work, Function<LockTimeoutException, Flux<Object>> onTimeout) {
        // Only this lock's timeout is handled: one from inside the work comes after part of it has been done.
        return Mono.fromFuture(acquiring, true)
                .map(lock -> underLock(lock, work))
                .onErrorResume(LockTimeoutException.class, timeout -> Mono.just(onTimeout.apply(timeout)))
                .flatMapMany(Function.identity());
    }

    private Flux<Object> underLock(AsyncLockHandle lock, Flux<Object> work) {
        handle = lock;
        lock.whenLost().thenAccept(anyLost::complete);
        if (outer != null) {
            // Also ends at the release, so that a long-held outer lock does not collect a callback for each inner call.
            outer.anyLost.acceptEither(
                    released.thenApply(done -> null),
                    lost -> Optional.ofNullable(lost).ifPresent(anyLost::complete));
        }
        // The loss is emitted as a value, because takeUntilOther does not cancel the work on an error.
        Mono<LockLostException> loss = Mono.fromCompletionStage(lock::whenLost);
        return Flux.<Object>from(subscriber -> start(lock, work, subscriber))
                .takeUntilOther(loss.flatMap(lost -> decided.getAndSet(true) ? Mono.never() : Mono.just(lost)))
                .concatWith(Mono.defer(() -> committing || lock.isHeld() ? Mono.empty() : loss.flatMap(Mono::error)))
                .contextWrite(Context.of(ReactiveScope.class, this, LockScope.class, this, LockHandle.class, lock));
    }

    /** Keeps the lock while subscribing, because that runs the method's body and a cancel cannot stop it. */
    private void start(AsyncLockHandle lock, Flux<Object> work, Subscriber<? super Object> subscriber) {
        if (!addUser()) {
            Flux.never().subscribe(subscriber);
            return;
        }
        try {
            transaction.keep(lock);
            work.subscribe(subscriber);
        } finally {
            removeUser();
        }
    }

    /** Called inside the method's own transaction. */
    void guardCommit() {
        AsyncLockHandle lock = Objects.requireNonNull(handle);
        transaction.beforeOwnCommit(() -> {
            committing = lock.isHeld() && !decided.getAndSet(true);
            if (!committing) {
                throw ReactiveTransaction.lostBeforeCommit(lock);
            }
        });
    }

    /** Completes when the lock is free, unless an enclosing call or transaction has it too. */
    Mono<Void> end() {
        removeUser();
        return Mono.fromFuture(released, true);
    }

    /** As {@link #end}, for work that may have been cancelled. */
    Mono<Void> endEarly() {
        return transaction.whenOwnTransactionEnds().then(Mono.defer(this::end));
    }

    @Override
    public Runnable keep() {
        Runnable outerDone = outer == null ? () -> {} : outer.keep();
        if (!addUser()) {
            return outerDone;
        }
        return () -> {
            removeUser();
            outerDone.run();
        };
    }

    @Override
    public CompletionStage<RuntimeException> whenLost() {
        return anyLost;
    }

    private boolean addUser() {
        return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    /** Ignores a failure of the release: a loss that is found after the work has ended does not fail the call. */
    private void removeUser() {
        if (users.decrementAndGet() == 0) {
            acquiring.cancel(false);
            transaction.endUse();
            acquiring.thenCompose(AsyncLockHandle::closeAsync).whenComplete((done, failure) -> released.complete(null));
        }
    }
}
