package io.lockonce.idempotent.internal.store;

import io.lockonce.idempotent.Caller;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What an unfinished record holds in place of a result: which call it is, and its steps so far. Only calls with steps
 * and calls under {@code REJECT} have it. Its text starts with the digits of {@code began}, by which stores list it,
 * and those of {@code revision}.
 *
 * @param began milliseconds since 1970
 * @param revision rises with each write, so that a store can ignore one that arrives after a later one
 * @param application tells apart the applications that share a store
 * @param rerun false under {@code REJECT}
 * @param retention how long the record is to be kept once it is complete
 */
public record CallProgress(
        long began,
        int revision,
        String application,
        String operation,
        @Nullable String key,
        Caller caller,
        @Nullable String consumerGroup,
        boolean rerun,
        Duration retention,
        List<Step> steps) {

    /** The length of the time at the start of the text. */
    public static final int TIME_DIGITS = 13;

    /** The length of the time and the revision, which compare as text. */
    public static final int VERSION_DIGITS = 22;

    /** How far a step has come. The names are stored. */
    public enum State {
        /** It has been sent to a provider that takes a key, and can be sent again. */
        SENT,
        /** It has been sent to a provider that takes no key. */
        SENT_ONCE,
        /** Its transaction was about to commit, in a database that does not hold the record. */
        COMMITTING,
        FINISHED,
        /** It has finished, but the last retry could not read its result, which is kept for one that can. */
        UNREADABLE
    }

    /**
     * One step.
     *
     * @param began milliseconds since 1970
     * @param result empty until it has finished
     */
    public record Step(String name, State state, long began, String result) {

        /** Tells whether it may have taken effect, and so must not run again by itself. */
        public boolean blocks() {
            return state == State.SENT_ONCE || state == State.COMMITTING || state == State.UNREADABLE;
        }

        /** Tells whether it has finished, whether or not its result can be read. */
        public boolean hasEnded() {
            return state == State.FINISHED || state == State.UNREADABLE;
        }
    }

    /** Returns the progress in a record, if that is unfinished and has any. */
    public static Optional<CallProgress> in(StoredRecord record) {
        return record.hasProgress() ? Optional.of(parse(record.result())) : Optional.empty();
    }

    /** Tells whether the record is unfinished and has steps, which must not be lost. */
    public static boolean hasSteps(StoredRecord record) {
        return in(record).filter(progress -> !progress.steps.isEmpty()).isPresent();
    }

    /** Returns the step with this name. */
    public Optional<Step> step(String name) {
        return steps.stream().filter(step -> step.name.equals(name)).findFirst();
    }

    /** Returns a step that has not finished, one that blocks if there is any. */
    public Optional<Step> unknownStep() {
        return blockingStep()
                .or(() ->
                        steps.stream().filter(step -> step.state == State.SENT).findFirst());
    }

    /** Returns the first step that {@linkplain Step#blocks blocks}. */
    public Optional<Step> blockingStep() {
        return steps.stream().filter(Step::blocks).findFirst();
    }

    /** Returns a copy that has this step, in place of any other with its name. */
    public CallProgress with(Step step) {
        Map<String, Step> all = new LinkedHashMap<>();
        steps.forEach(each -> all.put(each.name, each));
        all.put(step.name, step);
        return withSteps(all.values());
    }

    /** Returns a copy without the step of this name. */
    public CallProgress without(String name) {
        return withSteps(steps.stream().filter(step -> !step.name.equals(name)).toList());
    }

    /** Returns a copy to write over the earlier progress of the same record. */
    public CallProgress after(CallProgress earlier) {
        return new CallProgress(
                earlier.began,
                earlier.revision + 1,
                application,
                operation,
                key,
                caller,
                consumerGroup,
                rerun,
                retention,
                steps);
    }

    /** Tells whether the call must not run again by itself. */
    public boolean blocks() {
        return !rerun || blockingStep().isPresent();
    }

    /** Returns how long to keep the claim's record from now on. One that blocks its key must never expire. */
    public Duration keep(RecordClaim claim) {
        return blocks() ? RecordClaim.NEVER : Collections.max(List.of(retention, claim.keep()));
    }

    /** Returns the text to store. */
    public String text() {
        List<@Nullable String> fields = new ArrayList<>(Arrays.asList(
                application,
                operation,
                key,
                caller.tenant(),
                caller.user(),
                consumerGroup,
                String.valueOf(rerun),
                String.valueOf(retention.toMillis())));
        steps.forEach(
                step -> fields.addAll(List.of(step.name, step.state.name(), String.valueOf(step.began), step.result)));
        return version() + TextFields.join(fields);
    }

    /** Returns the digits at the start of the text. */
    public String version() {
        return digits(began, TIME_DIGITS) + digits(revision, VERSION_DIGITS - TIME_DIGITS);
    }

    /** Not String.format, which would take a quarter of a step's time in the JVM. */
    private static String digits(long number, int length) {
        String text = String.valueOf(number);
        return "0".repeat(length - text.length()) + text;
    }

    private static CallProgress parse(String text) {
        Iterator<@Nullable String> fields =
                TextFields.split(text.substring(VERSION_DIGITS)).iterator();
        String application = next(fields);
        String operation = next(fields);
        String key = fields.next();
        Caller caller = new Caller(fields.next(), fields.next());
        String group = fields.next();
        boolean rerun = Boolean.parseBoolean(next(fields));
        Duration retention = Duration.ofMillis(Long.parseLong(next(fields)));
        List<Step> steps = new ArrayList<>();
        while (fields.hasNext()) {
            steps.add(new Step(next(fields), State.valueOf(next(fields)), Long.parseLong(next(fields)), next(fields)));
        }
        return new CallProgress(
                Long.parseLong(text, 0, TIME_DIGITS, 10),
                Integer.parseInt(text, TIME_DIGITS, VERSION_DIGITS, 10),
                application,
                operation,
                key,
                caller,
                group,
                rerun,
                retention,
                steps);
    }

    private static String next(Iterator<@Nullable String> fields) {
        return Objects.requireNonNull(fields.next());
    }

    private CallProgress withSteps(Collection<Step> changed) {
        return new CallProgress(
                began,
                revision,
                application,
                operation,
                key,
                caller,
                consumerGroup,
                rerun,
                retention,
                List.copyOf(changed));
    }
}
