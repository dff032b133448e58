package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.internal.lease.LeasedCall;
import io.lockonce.idempotent.internal.result.FailedResultException;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * All that the engine has worked out about one call before it asks the store.
 *
 * @param isSameRequest tells whether a record has this call's payload and user
 * @param encode returns the text to store for a result, within the store's limits. It throws only a {@link
 *     FailedResultException}.
 * @param steps returns the steps of the call, once it holds this lease
 */
record PreparedCall(
        IdempotencyRequest request,
        RecordClaim claim,
        Predicate<StoredRecord> isSameRequest,
        Duration retention,
        Work work,
        Predicate<@Nullable Object> isFailure,
        BiFunction<CallResult, RecordStore, String> encode,
        Function<LeasedCall, IdempotentCall> steps) {}
