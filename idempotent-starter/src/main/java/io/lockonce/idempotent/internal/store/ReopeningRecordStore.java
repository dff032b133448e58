package io.lockonce.idempotent.internal.store;

import io.lockonce.internal.LeaseAnswer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** Makes a store {@link Disconnectable}, by closing it and making another. It must take no part in transactions. */
public final class ReopeningRecordStore implements RecordStore, Disconnectable {

    private final Reopenable<RecordStore> store;

    /** Makes the first store. */
    public ReopeningRecordStore(Supplier<RecordStore> factory) {
        store = new Reopenable<>(factory, RecordStore::close);
    }

    @Override
    public ClaimOutcome claim(RecordClaim claim) {
        return store.use(open -> open.claim(claim));
    }

    @Override
    public CompletionStage<List<LeaseAnswer>> renew(List<RecordClaim> claims) {
        return store.use(open -> open.renew(claims));
    }

    @Override
    public boolean setLease(RecordClaim claim) {
        return store.use(open -> open.setLease(claim));
    }

    @Override
    public boolean complete(String id, String owner, String result, Duration retention) {
        return store.use(open -> open.complete(id, owner, result, retention));
    }

    @Override
    public void release(String id, String owner) {
        store.use(open -> {
            open.release(id, owner);
            return true;
        });
    }

    @Override
    public void put(String id, String text, Duration retention) {
        store.use(open -> {
            open.put(id, text, retention);
            return true;
        });
    }

    @Override
    public Optional<StoredRecord> find(String id) {
        return store.use(open -> open.find(id));
    }

    @Override
    public boolean delete(String id, String owner) {
        return store.use(open -> open.delete(id, owner));
    }

    @Override
    public boolean fits(String result) {
        return store.use(open -> open.fits(result));
    }

    @Override
    public void disconnect() {
        store.close(false);
    }

    @Override
    public void reconnect() {
        store.reopen();
    }

    @Override
    public void close() {
        store.close(true);
    }
}
