package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.idempotent.internal.store.jdbc.JdbcRecordStore;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the exception of a call whose record is in its transaction. That record is rolled back with the call's writes,
 * so the exception gets a second one. It is written before the rollback lets a duplicate in.
 */
final class RecordedExceptions {

    private static final Logger log = LoggerFactory.getLogger(RecordedExceptions.class);

    private RecordedExceptions() {}

    /** Returns the id of the second record. */
    static String idFor(String id) {
        return Sha256.of("THROWN", id);
    }

    /** Returns the record of an earlier call's exception. Ask while the call's own record is claimed. */
    static Optional<StoredRecord> find(PreparedCall call, JdbcRecordStore store, boolean callersTransaction) {
        return call.request().settings().recordFor().isEmpty()
                ? Optional.empty()
                : store.findInTransaction(idFor(call.claim().id()), callersTransaction)
                        .filter(found -> found.state() == KeyState.COMPLETED);
    }

    /** Writes the record on a connection of its own. If that fails, the call is left as any other failed call. */
    static void save(PreparedCall call, RecordStore store, Throwable thrown) {
        RecordClaim own = call.claim();
        RecordClaim claim =
                new RecordClaim(idFor(own.id()), own.owner(), own.fingerprint(), own.user(), own.lease(), true);
        try {
            if (store.claim(claim) instanceof ClaimOutcome.Found found
                    && found.record().state() != KeyState.COMPLETED) {
                // An earlier call has stopped between the two writes.
                store.release(claim.id(), found.record().owner());
                store.claim(claim);
            }
            String text = call.encode().apply(new CallResult(null, thrown), store);
            if (!store.complete(claim.id(), claim.owner(), text, call.retention())) {
                log.warn("{} could not record its exception, so a duplicate may run again", call.request());
            }
        } catch (IdempotencyStoreException e) {
            log.warn("{} could not record its exception, so a duplicate may run again", call.request(), e);
        }
    }
}
