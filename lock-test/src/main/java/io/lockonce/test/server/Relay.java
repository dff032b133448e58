package io.lockonce.test.server;

import io.lockonce.internal.Daemons;
import java.io.Closeable;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's network: a TCP relay to loopback servers, which can stall or cut all of its connections. */
public final class Relay implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Relay.class);

    private final ThreadFactory threads = Daemons.named("relay");
    private final Map<Integer, ServerSocket> routes = new ConcurrentHashMap<>();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

    private volatile @Nullable BooleanSupplier trigger;
    private volatile long delayNanos;
    private boolean requestsStalled;
    private boolean repliesStalled;
    private boolean down;
    private int stalledRequests;

    /** Creates a healthy relay with no routes. */
    public Relay() {}

    /** Returns the port on which this relay leads to the server's. */
    public int route(int serverPort) {
        return routes.computeIfAbsent(serverPort, this::listen).getLocalPort();
    }

    /** Holds back traffic in both directions. It is delivered on {@link #heal}, even if its sender has gone. */
    public synchronized void stall() {
        requestsStalled = true;
        repliesStalled = true;
    }

    /** As {@link #stallReplies}, from the first reply that finds the condition true. */
    public void stallRepliesOnce(BooleanSupplier condition) {
        trigger = condition;
    }

    /** Holds back what clients send, but lets replies through. */
    public synchronized void stallRequests() {
        requestsStalled = true;
    }

    /** Returns how many connections are open. */
    public int connections() {
        return sockets.size() / 2;
    }

    /** Lets requests through, but holds back what the server sends. */
    public synchronized void stallReplies() {
        repliesStalled = true;
    }

    /** Delivers each request this much later, without holding up those behind it. */
    public void delay(Duration delay) {
        delayNanos = delay.toNanos();
    }

    /** Tells whether something that a client sent is being held back. */
    public synchronized boolean holdsRequest() {
        return stalledRequests > 0;
    }

    /** Closes every connection, dropping what was held back, and closes new ones at once until {@link #heal}. */
    public synchronized void cut() {
        down = true;
        sockets.forEach(this::discard);
        notifyAll();
    }

    /** Ends every fault. */
    public synchronized void heal() {
        requestsStalled = false;
        repliesStalled = false;
        trigger = null;
        down = false;
        delayNanos = 0;
        notifyAll();
    }

    @Override
    public void close() {
        cut();
        routes.values().forEach(this::discard);
    }

    private ServerSocket listen(int serverPort) {
        ServerSocket listener = Io.unchecked(Loopback::listen);
        threads.newThread(() -> accept(listener, serverPort)).start();
        return listener;
    }

    private void accept(ServerSocket listener, int serverPort) {
        while (!listener.isClosed()) {
            try {
                connect(listener.accept(), serverPort);
            } catch (IOException e) {
                log.trace("Could not accept", e);
            }
        }
    }

    private synchronized void connect(Socket client, int serverPort) {
        if (down) {
            discard(client);
            return;
        }
        try {
            Socket server = new Socket(Loopback.address(), serverPort);
            sockets.add(client);
            sockets.add(server);
            threads.newThread(() -> pump(client, server, true)).start();
            threads.newThread(() -> pump(server, client, false)).start();
        } catch (IOException serverDown) {
            discard(client);
        }
    }

    private void pump(Socket from, Socket to, boolean requests) {
        byte[] buffer = new byte[16 * 1024];
        try (DelayLine line = new DelayLine(to)) {
            to.setTcpNoDelay(true);
            while (true) {
                int length = from.getInputStream().read(buffer);
                if (!requests) {
                    checkTrigger();
                }
                waitWhileStalled(to, requests);
                if (length < 0) {
                    return;
                }
                line.write(buffer, length, requests ? delayNanos : 0);
            }
        } catch (IOException | InterruptedException e) {
            log.trace("Connection ended", e);
        } finally {
            discard(from);
            discard(to);
        }
    }

    @SuppressWarnings("ReferenceEquality") // A heal may have come while the condition ran.
    private void checkTrigger() {
        BooleanSupplier condition = trigger;
        if (condition != null && condition.getAsBoolean()) {
            synchronized (this) {
                repliesStalled |= trigger == condition;
            }
        }
    }

    private synchronized void waitWhileStalled(Socket to, boolean requests) throws InterruptedException {
        int count = requests ? 1 : 0;
        stalledRequests += count;
        try {
            while ((requests ? requestsStalled : repliesStalled) && !to.isClosed()) {
                wait();
            }
        } finally {
            stalledRequests -= count;
        }
    }

    private void discard(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            log.trace("Could not close", e);
        }
        sockets.removeIf(Socket::isClosed);
    }
}
