package io.lockonce.lock.jdbc;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;

/** Runs requests in batches on one thread. A batch is whatever has arrived while the last one ran. */
final class Batcher<T, R> {

    private static final int MAX_BATCH = 200;

    private final BlockingQueue<Request<T, R>> queue = new LinkedBlockingQueue<>();
    private final BlockingQueue<Request<T, R>> patient = new LinkedBlockingQueue<>();
    private final Executor thread;
    private final Function<List<T>, List<R>> work;

    /** {@code work} answers in the order asked. */
    Batcher(Executor thread, Function<List<T>, List<R>> work) {
        this.thread = thread;
        this.work = work;
    }

    CompletableFuture<R> ask(T item) {
        return add(queue, item);
    }

    /** As {@link #ask}, in a queue of its own, so that however many of these there are, they delay no other. */
    CompletableFuture<R> askLater(T item) {
        return add(patient, item);
    }

    private CompletableFuture<R> add(BlockingQueue<Request<T, R>> to, T item) {
        Request<T, R> request = new Request<>(item, new CompletableFuture<>());
        to.add(request);
        thread.execute(this::serve);
        return request.answer();
    }

    private void serve() {
        List<Request<T, R>> batch = new ArrayList<>();
        if (queue.drainTo(batch, MAX_BATCH) + patient.drainTo(batch, MAX_BATCH) == 0) {
            return;
        }
        try {
            List<R> answers = work.apply(batch.stream().map(Request::item).toList());
            for (int i = 0; i < batch.size(); i++) {
                batch.get(i).answer().complete(answers.get(i));
            }
        } catch (RuntimeException | Error e) {
            // Fail the queued requests too. The engine retries them, so a backlog would only grow while the database is
            // down.
            queue.drainTo(batch);
            patient.drainTo(batch);
            batch.forEach(request -> request.answer().completeExceptionally(e));
        }
    }

    private record Request<T, R>(T item, CompletableFuture<R> answer) {}
}
