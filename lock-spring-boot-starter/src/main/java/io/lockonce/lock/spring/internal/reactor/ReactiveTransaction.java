package io.lockonce.lock.spring.internal.reactor;

import io.lockonce.internal.Keys;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.internal.request.LockFailures;
import io.r2dbc.spi.IsolationLevel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.r2dbc.connection.ConnectionHolder;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Keeps the lock of one reactive call until the transaction has ended, and checks the lock before the commit. */
final class ReactiveTransaction {

    private static final boolean R2DBC_PRESENT = ClassUtils.isPresent(
            "org.springframework.r2dbc.connection.ConnectionHolder", ReactiveTransaction.class.getClassLoader());
    private static final Duration CHECK_EVERY = Duration.ofMillis(5);
    private static final Duration LONGEST_COMMIT = Duration.ofSeconds(30);

    private final LockTemplate locks;
    private final LockRequest request;
    private final @Nullable TransactionContext context;

    /** Null unless the caller has a transaction open. */
    private final @Nullable TransactionLocks callersLocks;

    private List<String> inUse = List.of();

    ReactiveTransaction(LockTemplate locks, LockRequest request, ContextView subscriber) {
        this.locks = locks;
        this.request = request;
        context = subscriber.getOrDefault(TransactionContext.class, null);
        callersLocks = context == null ? null : TransactionLocks.of(context);
    }

    /**
     * Returns the locks that earlier calls have left with the transaction, for this call to re-enter.
     *
     * @param fresh the keys that no enclosing call holds
     */
    List<AsyncLockHandle> borrow(List<String> fresh) {
        if (callersLocks == null || context == null || fresh.isEmpty()) {
            return List.of();
        }
        if (!request.lockingReads() && readsFromSnapshot(context)) {
            throw LockFailures.staleSnapshot(request.key(), "use READ COMMITTED");
        }
        if (request.mode() == LockMode.WRITE && request.permits() == 1) {
            callersLocks.use(fresh);
            inUse = fresh;
        }
        return fresh.stream()
                .map(callersLocks.byKey::get)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    /** Gives the transaction a handle of its own for the lock. */
    void keep(AsyncLockHandle lock) {
        if (callersLocks != null) {
            locks.acquireAsync(request, List.of(lock))
                    .whenComplete((second, failure) -> callersLocks.add(failure == null ? second : lock));
        }
    }

    /** Runs the check, which may throw, before the commit of a transaction that the method has begun itself. */
    void beforeOwnCommit(Runnable check) {
        Set<TransactionSynchronization> registered =
                callersLocks == null && context != null && context.isActualTransactionActive()
                        ? context.getSynchronizations()
                        : null;
        if (registered != null) {
            registered.add(new TransactionSynchronization() {
                @Override
                public Mono<Void> beforeCommit(boolean readOnly) {
                    return Mono.fromRunnable(check);
                }
            });
        }
    }

    static LockLostException lostBeforeCommit(LockHandle lock) {
        return new LockLostException(
                lock.key(), "Lock " + Keys.quote(lock.key()) + " was lost before the commit.", null);
    }

    void endUse() {
        if (callersLocks != null) {
            inUse.forEach(callersLocks.inUse::remove);
        }
    }

    /** Polls until the method's own transaction has ended. After a cancel, its commit goes on but sends no signal. */
    Mono<Void> whenOwnTransactionEnds() {
        TransactionContext own = context;
        if (callersLocks != null || own == null || !own.isActualTransactionActive()) {
            return Mono.empty();
        }
        return Flux.interval(CHECK_EVERY)
                .takeWhile(tick -> own.isActualTransactionActive())
                .take(LONGEST_COMMIT)
                .then();
    }

    private static boolean readsFromSnapshot(TransactionContext context) {
        Integer declared = context.getCurrentTransactionIsolationLevel();
        return declared != null
                ? declared >= TransactionDefinition.ISOLATION_REPEATABLE_READ
                : R2DBC_PRESENT && Connections.anyReadsFromSnapshot(context);
    }

    private static final class Connections {

        static boolean anyReadsFromSnapshot(TransactionContext context) {
            return context.getResources().values().stream()
                    .anyMatch(resource -> resource instanceof ConnectionHolder holder
                            && Stream.of(IsolationLevel.REPEATABLE_READ, IsolationLevel.SERIALIZABLE)
                                    .anyMatch(level ->
                                            level.equals(holder.getConnection().getTransactionIsolationLevel())));
        }
    }

    /** The locks of one transaction. */
    private static final class TransactionLocks implements TransactionSynchronization {

        final Map<String, AsyncLockHandle> byKey = new ConcurrentHashMap<>();
        final Set<String> inUse = ConcurrentHashMap.newKeySet();
        private final Queue<AsyncLockHandle> all = new ConcurrentLinkedQueue<>();
        private volatile boolean ended;

        static @Nullable TransactionLocks of(TransactionContext context) {
            Set<TransactionSynchronization> registered = context.getSynchronizations();
            if (registered == null || !context.isActualTransactionActive()) {
                return null;
            }
            synchronized (context) {
                TransactionLocks callersLocks = registered.stream()
                        .filter(TransactionLocks.class::isInstance)
                        .map(TransactionLocks.class::cast)
                        .findFirst()
                        .orElseGet(TransactionLocks::new);
                registered.add(callersLocks);
                return callersLocks;
            }
        }

        /** Refuses a concurrent call for a key. It would overlap the first, or wait for its own transaction to end. */
        synchronized void use(List<String> keys) {
            for (String key : keys) {
                if (inUse.contains(key)) {
                    throw new LockException(
                            Reason.CONCURRENT_IN_TRANSACTION,
                            key,
                            "Lock " + Keys.quote(key) + " is asked for by two calls at once in one transaction."
                                    + " Make them one after the other, as concatMap does.",
                            null);
                }
            }
            inUse.addAll(keys);
        }

        void add(AsyncLockHandle lock) {
            all.add(lock);
            lock.keys().forEach(key -> byKey.putIfAbsent(key, lock));
            if (ended) {
                lock.closeAsync();
            }
        }

        @Override
        public Mono<Void> beforeCommit(boolean readOnly) {
            return Flux.fromIterable(all)
                    .filter(lock -> !lock.isHeld())
                    .concatMap(lock -> Mono.error(lostBeforeCommit(lock)))
                    .then();
        }

        @Override
        public Mono<Void> afterCompletion(int status) {
            ended = true;
            return Mono.fromFuture(
                            CompletableFuture.allOf(all.stream()
                                    .map(lock -> lock.closeAsync().toCompletableFuture())
                                    .toArray(CompletableFuture<?>[]::new)),
                            true)
                    .onErrorComplete();
        }
    }
}
