package io.lockonce.test.server;

import io.lockonce.internal.Daemons;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

/** Writes to a socket in order, each piece after its own delay. */
final class DelayLine implements AutoCloseable {

    private final Socket to;
    private final Executor thread = Daemons.pool("relay-delay", 1);
    private CompletableFuture<Void> last = CompletableFuture.completedFuture(null);

    DelayLine(Socket to) {
        this.to = to;
    }

    void write(byte[] buffer, int length, long delayNanos) throws IOException {
        if (delayNanos == 0 && last.isDone()) {
            to.getOutputStream().write(buffer, 0, length);
            return;
        }
        byte[] piece = Arrays.copyOf(buffer, length);
        long due = System.nanoTime() + delayNanos;
        last = CompletableFuture.runAsync(() -> deliver(piece, due), thread);
    }

    private void deliver(byte[] piece, long due) {
        while (due - System.nanoTime() > 0) {
            LockSupport.parkNanos(due - System.nanoTime());
        }
        try {
            to.getOutputStream().write(piece);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for what is still on its way. */
    @Override
    public void close() {
        last.exceptionally(broken -> null).join();
    }
}
