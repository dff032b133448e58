package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Collects the answers of several servers to one request, without waiting for a dead or stalled server. */
public final class Quorum<T> {

    private final List<CompletableFuture<T>> questions;
    private final CompletableFuture<List<T>> result = new CompletableFuture<>();
    private final List<T> answers = new ArrayList<>();
    private final int needed;
    private final Duration grace;
    private final Predicate<List<T>> decided;
    private int failures;

    private Quorum(List<CompletableFuture<T>> questions, int needed, Duration grace, Predicate<List<T>> decided) {
        this.questions = questions;
        this.needed = needed;
        this.grace = grace;
        this.decided = decided;
    }

    /**
     * Returns at least {@code needed} answers: at once if they are {@code decided} or no more can come, and otherwise
     * after waiting {@code grace} for the rest. It fails, with the last failure, as soon as too many servers have.
     */
    public static <T> CompletableFuture<List<T>> of(
            List<CompletableFuture<T>> questions, int needed, Duration grace, Predicate<List<T>> decided) {
        Quorum<T> quorum = new Quorum<>(questions, needed, grace, decided);
        questions.forEach(question -> question.whenComplete(quorum::count));
        return quorum.result;
    }

    /** Returns the first {@code needed} answers. */
    public static <T> CompletableFuture<List<T>> first(int needed, List<CompletableFuture<T>> questions) {
        return of(questions, needed, Duration.ZERO, answers -> true);
    }

    private void count(T answer, @Nullable Throwable failure) {
        List<T> soFar;
        int failed;
        synchronized (this) {
            if (failure == null) {
                answers.add(answer);
            } else {
                failures++;
            }
            soFar = List.copyOf(answers);
            failed = failures;
        }
        if (failure != null && questions.size() - failed < needed) {
            result.completeExceptionally(Stages.unwrap(failure));
        } else if (soFar.size() >= needed && (soFar.size() + failed == questions.size() || decided.test(soFar))) {
            result.complete(soFar);
        } else if (failure == null && soFar.size() == needed) {
            Stages.after(grace).thenRun(() -> result.complete(answers()));
        }
    }

    private synchronized List<T> answers() {
        return List.copyOf(answers);
    }
}
