package io.lockonce.idempotent.internal.store.local;

import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.internal.LeaseAnswer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Records in this JVM's memory, for tests or a single instance that may forget them when it restarts. */
public final class LocalRecordStore implements RecordStore {

    private static final int MIN_SWEEP_SIZE = 1_024;

    private final Map<String, Entry> entries = new HashMap<>();
    private final LongSupplier nanoTime;
    private final long startedAt;
    private int sweepAtSize = MIN_SWEEP_SIZE;

    /** Creates an empty store on a monotonic clock. */
    public LocalRecordStore(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        startedAt = nanoTime.getAsLong();
    }

    @Override
    public synchronized ClaimOutcome claim(RecordClaim claim) {
        Optional<StoredRecord> existing = find(claim.id());
        if (existing.isPresent() && owned(claim.id(), claim.owner()) == null && !claim.takesOver(existing.get())) {
            return new ClaimOutcome.Found(existing.get());
        }
        lease(claim, existing.isPresent() ? entries.get(claim.id()) : null);
        return new ClaimOutcome.Claimed();
    }

    @Override
    public CompletionStage<List<LeaseAnswer>> renew(List<RecordClaim> claims) {
        return CompletableFuture.completedFuture(
                claims.stream().map(claim -> claim.renewal(setLease(claim))).toList());
    }

    @Override
    public synchronized boolean setLease(RecordClaim claim) {
        Entry entry = owned(claim.id(), claim.owner());
        if (entry != null) {
            lease(claim, entry);
        }
        return entry != null;
    }

    @Override
    public synchronized boolean saveProgress(RecordClaim claim, CallProgress progress) {
        Entry entry = owned(claim.id(), claim.owner());
        if (entry != null) {
            write(new Entry(
                    claim,
                    progress.text(),
                    null,
                    entry.leaseEnd(),
                    now() + progress.keep(claim).toMillis()));
        }
        return entry != null;
    }

    @Override
    public synchronized void pause(String id, String owner) {
        Entry entry = owned(id, owner);
        if (entry != null) {
            RecordClaim last = entry.claim();
            lease(
                    new RecordClaim(
                            id, StoredRecord.PAUSED + owner, last.fingerprint(), last.user(), Duration.ZERO, true),
                    entry);
        }
    }

    @Override
    public synchronized List<String> listProgress() {
        return entries.values().stream()
                .filter(entry -> !entry.progress().isEmpty())
                .map(entry -> entry.progress().substring(0, CallProgress.TIME_DIGITS)
                        + entry.claim().id())
                .toList();
    }

    @Override
    public synchronized boolean complete(String id, String owner, String result, Duration retention) {
        Entry entry = owned(id, owner);
        if (entry != null) {
            write(new Entry(entry.claim(), "", result, 0, now() + retention.toMillis()));
        }
        return find(id).filter(record -> record.owner().equals(owner)).isPresent();
    }

    @Override
    public synchronized void release(String id, String owner) {
        entries.remove(id, owned(id, owner));
    }

    @Override
    public synchronized void put(String id, String text, Duration retention) {
        String note = StoredRecord.NOTE;
        write(new Entry(
                new RecordClaim(id, note, note, note, retention, true), "", text, 0, now() + retention.toMillis()));
    }

    @Override
    public synchronized Optional<StoredRecord> find(String id) {
        long now = now();
        return Optional.ofNullable(entries.get(id))
                .filter(entry -> entry.expiresAt() > now)
                .map(entry -> entry.result() != null
                        ? StoredRecord.of(entry.claim(), KeyState.COMPLETED, entry.result())
                        : StoredRecord.of(
                                entry.claim(),
                                entry.leaseEnd() > now ? KeyState.RUNNING : KeyState.OUTCOME_UNKNOWN,
                                entry.progress()));
    }

    @Override
    public synchronized boolean delete(String id, String owner) {
        return find(id).filter(record -> record.owner().equals(owner)).isPresent() && entries.remove(id) != null;
    }

    @Override
    public void close() {}

    private void lease(RecordClaim claim, @Nullable Entry earlier) {
        long now = now();
        long expiry = now + claim.keep().toMillis();
        write(
                earlier == null || earlier.progress().isEmpty()
                        ? new Entry(
                                claim,
                                claim.progress(),
                                null,
                                now + claim.lease().toMillis(),
                                expiry)
                        : new Entry(
                                claim,
                                earlier.progress(),
                                null,
                                now + claim.lease().toMillis(),
                                Math.max(expiry, earlier.expiresAt())));
    }

    private void write(Entry entry) {
        if (entries.size() >= sweepAtSize) {
            long now = now();
            entries.values().removeIf(each -> each.expiresAt() <= now);
            sweepAtSize = Math.max(MIN_SWEEP_SIZE, 2 * entries.size());
        }
        entries.put(entry.claim().id(), entry);
    }

    /** Returns the entry if it is this owner's and unfinished. */
    private @Nullable Entry owned(String id, String owner) {
        Entry entry = entries.get(id);
        return entry != null && entry.result() == null && entry.claim().owner().equals(owner) ? entry : null;
    }

    private long now() {
        return TimeUnit.NANOSECONDS.toMillis(nanoTime.getAsLong() - startedAt);
    }

    private record Entry(
            RecordClaim claim, String progress, @Nullable String result, long leaseEnd, long expiresAt) {}
}
