package io.lockonce.internal;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;

/** Calls to a store, which may throw, fail or never answer. */
public final class Stages {

    /** Not the JDK's shared timer, on which an application's own timeouts can run slow code. */
    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, Daemons.named("lockonce-delay"));

    static {
        TIMER.setKeepAliveTime(10, TimeUnit.SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
    }

    private Stages() {}

    /** Makes the call, and reports what it throws through the result. */
    public static <T> CompletionStage<T> call(Supplier<? extends CompletionStage<T>> call) {
        try {
            return call.get();
        } catch (RuntimeException | Error e) {
            // An Error too, such as a driver's missing class: it must not strand a claim halfway through a step.
            return CompletableFuture.failedFuture(e);
        }
    }

    /** As {@code thenCompose}, but with no further stage where the first has succeeded already. */
    public static <T, R> CompletableFuture<R> then(CompletableFuture<T> first, Function<T, CompletableFuture<R>> next) {
        if (!first.isDone() || first.isCompletedExceptionally()) {
            return first.thenCompose(next);
        }
        return call(() -> next.apply(first.join())).toCompletableFuture();
    }

    /** Returns the stage's outcome, or a {@link TimeoutException} if it has none in time. The stage is left alone. */
    public static <T> CompletableFuture<T> within(Duration timeout, Scheduler scheduler, CompletionStage<T> stage) {
        CompletableFuture<T> bounded = stage.toCompletableFuture().copy();
        if (!bounded.isDone()) {
            Scheduler.Task timer =
                    scheduler.schedule(timeout.toNanos(), () -> bounded.completeExceptionally(noAnswer(timeout)));
            bounded.whenComplete((value, failure) -> timer.cancel());
        }
        return bounded;
    }

    /** As {@link #within(Duration, Scheduler, CompletionStage)}, on the JDK's timer, which is never closed. */
    public static <T> CompletableFuture<T> within(Duration timeout, CompletionStage<T> stage) {
        return stage.toCompletableFuture().copy().orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Sends a request for each item at once, and returns the answers in order. It fails if any of them does. */
    public static <T, R> CompletableFuture<List<R>> each(List<T> items, Function<T, CompletionStage<R>> request) {
        List<CompletableFuture<R>> replies = items.stream()
                .map(item -> request.apply(item).toCompletableFuture())
                .toList();
        return allOf(replies, reply -> reply)
                .thenApply(done -> replies.stream().map(CompletableFuture::join).toList());
    }

    /** Takes a step for each item at once, and completes when they all have. */
    public static <T> CompletableFuture<Void> allOf(List<T> items, Function<T, CompletableFuture<?>> step) {
        CompletableFuture<?>[] steps = new CompletableFuture<?>[items.size()];
        Arrays.setAll(steps, i -> step.apply(items.get(i)));
        return CompletableFuture.allOf(steps);
    }

    /** Returns the answers in order, with {@code unknown} for each that failed. It fails only if they all did. */
    public static <T> CompletableFuture<List<T>> eachOr(List<CompletableFuture<T>> answers, T unknown) {
        return allOf(answers, answer -> answer).handle((done, failure) -> {
            if (failure != null && answers.stream().allMatch(CompletableFuture::isCompletedExceptionally)) {
                throw new CompletionException(unwrap(failure));
            }
            return answers.stream()
                    .map(answer -> answer.exceptionally(failed -> unknown).join())
                    .toList();
        });
    }

    /** Returns the failure of a call that a store has not answered in time. */
    public static TimeoutException noAnswer(Duration timeout) {
        return new TimeoutException("No answer within " + timeout.toMillis() + " ms");
    }

    /** Returns the failure without the wrapper that dependent stages add. */
    public static Throwable unwrap(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof CompletionException && cause != null ? cause : failure;
    }

    /** Gives the future the outcome of the stage. */
    public static <T> void relay(CompletionStage<T> stage, CompletableFuture<T> future) {
        stage.whenComplete((value, failure) -> {
            if (failure == null) {
                future.complete(value);
            } else {
                future.completeExceptionally(unwrap(failure));
            }
        });
    }

    /** Completes after the delay, on a timer's thread, where nothing may block. */
    public static CompletableFuture<Void> after(Duration delay) {
        return CompletableFuture.runAsync(
                () -> {}, task -> TIMER.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS));
    }
}
