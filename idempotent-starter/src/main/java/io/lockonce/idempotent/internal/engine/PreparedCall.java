package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.internal.result.FailedResultException;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One call, ready to be tried.
 *
 * @param isSameRequest tells whether a record has this call's payload and user
 * @param encode gives the text to store for a call result, given what the store can take; it throws only a {@link
 *     FailedResultException}
 */
record PreparedCall(
        IdempotencyRequest request,
        RecordClaim claim,
        Predicate<StoredRecord> isSameRequest,
        Duration retention,
        Work work,
        Predicate<@Nullable Object> isFailure,
        BiFunction<CallResult, RecordStore, String> encode) {}
