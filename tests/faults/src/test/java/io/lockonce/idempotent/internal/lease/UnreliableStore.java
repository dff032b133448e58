package io.lockonce.idempotent.internal.lease;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.internal.LeaseAnswer;
import io.lockonce.lock.engine.World;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** One JVM's connection to the store, on which requests and replies are late, lost or repeated. */
final class UnreliableStore implements RecordStore {

    private static final long TIMEOUT = World.millis(2_000);

    private final LeaseSimulation run;
    private final World world;
    private final RecordStore store;

    /** After an outage, each JVM takes a while of its own to connect again. */
    private final long reconnectNanos;

    UnreliableStore(LeaseSimulation run) {
        this.run = run;
        world = run.world;
        store = run.store;
        reconnectNanos = world.upToMillis(4_000);
    }

    @Override
    public ClaimOutcome claim(RecordClaim claim) {
        boolean grace = claim.fingerprint().equals("-");
        return ask(() -> store.claim(grace && run.flaw == LeaseFlaw.NO_GRACE_PERIOD ? claim.lapsed() : claim));
    }

    @Override
    public CompletionStage<List<LeaseAnswer>> renew(List<RecordClaim> claims) {
        CompletableFuture<List<LeaseAnswer>> answers = new CompletableFuture<>();
        run.threads.start(0, () -> {
            try {
                answers.complete(
                        ask(() -> store.renew(claims).toCompletableFuture().join()));
            } catch (IdempotencyStoreException e) {
                answers.completeExceptionally(e);
            }
        });
        return answers;
    }

    @Override
    public boolean setLease(RecordClaim claim) {
        boolean wrongly = claim.lease().isZero() && run.flaw == LeaseFlaw.RELEASE_AFTER_A_FAILURE_IN_DOUBT;
        return ask(() -> wrongly ? store.delete(claim.id(), claim.owner()) : store.setLease(claim));
    }

    @Override
    public boolean complete(String id, String owner, String result, Duration retention) {
        return ask(() -> store.complete(id, owner, result, retention));
    }

    @Override
    public void release(String id, String owner) {
        ask(() -> {
            boolean blindly = run.flaw == LeaseFlaw.RELEASE_WITHOUT_OWNER_CHECK;
            store.release(id, blindly ? store.find(id).map(StoredRecord::owner).orElse(owner) : owner);
            return true;
        });
    }

    @Override
    public boolean saveProgress(RecordClaim claim, CallProgress progress) {
        return ask(() -> store.saveProgress(claim, progress));
    }

    @Override
    public void pause(String id, String owner) {
        ask(() -> {
            store.pause(id, owner);
            return true;
        });
    }

    @Override
    public List<String> listProgress() {
        return ask(store::listProgress);
    }

    @Override
    public void put(String id, String text, Duration retention) {
        ask(() -> {
            if (run.flaw != LeaseFlaw.NO_NOTE_OF_A_WITHDRAWN_CLAIM) {
                store.put(id, text, retention);
            }
            return true;
        });
    }

    @Override
    public Optional<StoredRecord> find(String id) {
        return ask(() -> store.find(id));
    }

    @Override
    public boolean delete(String id, String owner) {
        return ask(() -> store.delete(id, owner));
    }

    @Override
    public void close() {}

    private <T> T ask(Supplier<T> operation) {
        if (run.isAway(reconnectNanos)) {
            throw silence(world.upToMillis(500));
        }
        int fault = run.dropsMessages() && world.chance(0.25) ? world.random.nextInt(5) : -1;
        if (fault == 0) {
            throw silence(TIMEOUT);
        } else if (fault == 1) {
            world.after(TIMEOUT + world.upToMillis(8_000), operation::get);
            throw silence(TIMEOUT);
        }
        run.threads.sleep(world.upToMillis(5));
        T reply = operation.get();
        if (fault == 2) {
            throw silence(TIMEOUT);
        } else if (fault == 3) {
            run.threads.sleep(world.upToMillis(1_000));
            reply = operation.get();
        }
        run.threads.sleep(world.upToMillis(fault == 4 ? 4_000 : 5));
        return reply;
    }

    private IdempotencyStoreException silence(long nanos) {
        run.threads.sleep(nanos);
        return new IdempotencyStoreException("No answer", null);
    }
}
