package io.lockonce.idempotent.internal.step;

import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.UnfinishedCall;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.CallProgress.State;
import io.lockonce.idempotent.internal.store.CallProgress.Step;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.internal.Keys;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.Assert;

/** Lists the calls that have stopped after they may have had an effect, and resolves them. */
public final class UnknownOutcomes {

    /** The most calls on one page. */
    public static final int MAX_PAGE = 1_000;

    private static final Logger log = LoggerFactory.getLogger(UnknownOutcomes.class);
    private static final Duration LEASE = Duration.ofSeconds(30);

    /**
     * An id is the call's place in the list, which is its time and its record's id, and then its revision. So a
     * decision about one try of a step cannot be applied to a later try.
     */
    private static final Pattern ID = Pattern.compile("\\d{" + CallProgress.TIME_DIGITS + "}[0-9a-f]{64}\\d{1,9}");

    private static final int PLACE_LENGTH = CallProgress.TIME_DIGITS + 64;

    private final String application;
    private final Supplier<List<RecordStore>> stores;

    /** A stopped call, as it was read. */
    private record Found(String id, RecordStore store, StoredRecord record, CallProgress progress) {}

    /** Looks for the application's calls, in all stores that the supplier gives at the time. */
    public UnknownOutcomes(String application, Supplier<List<RecordStore>> stores) {
        this.application = application;
        this.stores = stores;
    }

    /** See {@link io.lockonce.idempotent.IdempotencyTemplate#unknownOutcomes}. */
    public List<UnfinishedCall> list(
            @Nullable String operation, Duration olderThan, @Nullable String after, int limit) {
        Assert.isTrue(limit >= 1 && limit <= MAX_PAGE, "The limit must be from 1 to " + MAX_PAGE + ".");
        Assert.isTrue(!olderThan.isNegative(), "The age must not be negative.");
        // An id starts with the time, so this order is by age.
        NavigableMap<String, RecordStore> ids = new TreeMap<>();
        stores.get().forEach(store -> store.listProgress().forEach(id -> ids.put(id, store)));
        Instant now = Instant.now();
        return (after == null ? ids : ids.tailMap(placeOf(after), false))
                .entrySet().stream()
                        .takeWhile(each -> olderThan.isZero()
                                || Duration.between(began(each.getKey()), now).compareTo(olderThan) >= 0)
                        .flatMap(each -> read(each.getValue(), each.getKey()).stream())
                        .filter(found ->
                                operation == null || found.progress.operation().equals(operation))
                        .limit(limit)
                        .map(UnknownOutcomes::describe)
                        .toList();
    }

    /**
     * Records that a step, or the whole call if the step is null, did take effect.
     *
     * @param result the text to store
     * @param by who asks for it, for the log
     * @throws IllegalStateException if the call is not listed under that id, or that step is not its unknown one
     */
    public void complete(String id, @Nullable String step, String result, String by) {
        Found found = require(id, step);
        logDecision(found, step, "has taken effect", by);
        if (step != null) {
            edit(found, progress -> progress.with(new Step(step, State.FINISHED, progress.began(), result)));
            return;
        }
        String recordId = recordId(id);
        boolean completed = found.store.complete(recordId, found.record.owner(), result, found.progress.retention())
                && found.store
                        .find(recordId)
                        .filter(now -> now.result().equals(result))
                        .isPresent();
        if (!completed) {
            throw changed(found);
        }
    }

    /** Records that a step, or the whole call, has had no effect, so that a retry runs it. Throws as the above. */
    public void forget(String id, @Nullable String step, String by) {
        Found found = require(id, step);
        if (step == null && !found.progress.steps().isEmpty()) {
            throw new IllegalStateException(stepsWouldRunAgain(name(found)));
        }
        if (step != null && found.progress.step(step).orElseThrow().hasEnded()) {
            throw new IllegalStateException(name(found) + " has finished step " + Keys.quote(step)
                    + ", which must not run again. Resolve it with its result.");
        }
        logDecision(found, step, "has had no effect", by);
        if (step != null) {
            edit(found, progress -> progress.without(step));
            return;
        }
        found.store.release(recordId(id), found.record.owner());
        if (found.store.find(recordId(id)).isPresent()) {
            throw changed(found);
        }
    }

    /** Returns why a call that has steps cannot be forgotten as a whole. */
    public static String stepsWouldRunAgain(Object call) {
        return call + " has steps, which would run again if it were forgotten. Resolve its unknown step, if it has one,"
                + " and repeat the request; or complete the whole call.";
    }

    private Found require(String id, @Nullable String step) {
        String place = placeOf(id);
        Found found = stores.get().stream()
                .flatMap(store -> read(store, place).stream())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "The call " + id + " has no unknown outcome now. It is running, has finished or has expired."));
        if (!found.id.equals(id)) {
            throw changed(found);
        }
        if (step != null && !step.equals(describe(found).unknownStep())) {
            throw new IllegalStateException(name(found) + " has no unknown step " + Keys.quote(step) + " now.");
        }
        return found;
    }

    /** Comes before the write, because one that seems to fail may still take effect. */
    private static void logDecision(Found found, @Nullable String step, String decision, String by) {
        log.warn(
                "{} is being resolved by {}: {} {}",
                name(found),
                by,
                step == null ? "the call" : "step " + Keys.quote(step),
                decision);
    }

    /** Takes the record as a retry would, so that none runs meanwhile, and gives it back changed. */
    private static void edit(Found found, UnaryOperator<CallProgress> change) {
        RecordStore store = found.store;
        StoredRecord read = found.record;
        RecordClaim claim = new RecordClaim(
                        recordId(found.id), UUID.randomUUID().toString(), read.fingerprint(), read.user(), LEASE, true)
                .replacing(read);
        if (!(store.claim(claim) instanceof ClaimOutcome.Claimed)) {
            throw changed(found);
        }
        try {
            // The last owner may have recorded the step after all, just before it lost the record.
            boolean same = store.find(claim.id())
                    .filter(now -> now.result().equals(read.result()))
                    .isPresent();
            if (!same || !store.saveProgress(claim, change.apply(found.progress).after(found.progress))) {
                throw changed(found);
            }
        } finally {
            store.giveUp(claim.id(), claim.owner());
        }
    }

    private Optional<Found> read(RecordStore store, String place) {
        return store.find(recordId(place))
                .filter(record -> record.state() == KeyState.OUTCOME_UNKNOWN)
                .flatMap(record -> CallProgress.in(record)
                        .map(progress -> new Found(place + progress.revision(), store, record, progress)))
                .filter(found -> found.progress.application().equals(application)
                        && found.progress.began() == began(place).toEpochMilli());
    }

    private static UnfinishedCall describe(Found found) {
        CallProgress progress = found.progress;
        Optional<Step> unknown = progress.unknownStep();
        return new UnfinishedCall(
                found.id,
                progress.operation(),
                progress.key(),
                progress.caller(),
                progress.consumerGroup(),
                began(found.id),
                progress.steps().stream()
                        .filter(step -> step.state() == State.FINISHED)
                        .map(Step::name)
                        .toList(),
                unknown.map(Step::name).orElse(null),
                unknown.filter(step -> step.state() != State.COMMITTING)
                        .map(step -> CallSteps.outgoingKey(recordId(found.id), found.record.fingerprint(), step.name()))
                        .orElse(null),
                progress.blocks());
    }

    private static String name(Found found) {
        String key = found.progress.key();
        return "Operation " + Keys.quote(found.progress.operation())
                + (key == null ? "" : " with key " + Keys.quote(key)) + " (" + found.id + ")";
    }

    private static IllegalStateException changed(Found found) {
        return new IllegalStateException(name(found) + " has changed meanwhile. List it again.");
    }

    private static String placeOf(String id) {
        Assert.isTrue(ID.matcher(id).matches(), () -> Keys.quote(id) + " is not the id of a listed call.");
        return id.substring(0, PLACE_LENGTH);
    }

    private static Instant began(String id) {
        return Instant.ofEpochMilli(Long.parseLong(id, 0, CallProgress.TIME_DIGITS, 10));
    }

    private static String recordId(String id) {
        return id.substring(CallProgress.TIME_DIGITS, PLACE_LENGTH);
    }
}
