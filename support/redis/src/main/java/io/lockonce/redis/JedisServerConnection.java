package io.lockonce.redis;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Daemons;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.exceptions.JedisDataException;

/** A Jedis connection with a thread of its own, which pipelines whatever has been asked since its last round trip. */
final class JedisServerConnection implements ServerConnection {

    private static final Logger log = BackgroundLogger.of(JedisServerConnection.class);
    private static final ThreadFactory THREADS = Daemons.named("lockonce-jedis");

    private final Connection driverConnection;
    private final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
    private final Thread thread;
    private final boolean subscribed;
    private volatile boolean closed;

    private JedisServerConnection(Connection driverConnection, @Nullable Runnable subscription) {
        this.driverConnection = driverConnection;
        subscribed = subscription != null;
        thread = THREADS.newThread(() -> serve(subscription));
    }

    static ServerConnection over(Connection driverConnection) {
        return new JedisServerConnection(driverConnection, null).start();
    }

    static ServerConnection listening(Connection driverConnection, String channel, Consumer<String> listener) {
        JedisPubSub messages = new JedisPubSub() {
            @Override
            public void onMessage(String from, String message) {
                listener.accept(message);
            }
        };
        return new JedisServerConnection(driverConnection, () -> {
                    try {
                        messages.proceed(driverConnection, channel);
                    } catch (JedisDataException e) {
                        WakeUps.warnIfRefused(channel, e);
                    }
                })
                .start();
    }

    private ServerConnection start() {
        thread.start();
        return this;
    }

    @Override
    public boolean isOpen() {
        return !closed;
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        if (subscribed) {
            // Its read has no timeout, and ignores an interrupt.
            THREADS.newThread(this::disconnect).start();
        }
        failQueued();
    }

    @Override
    public List<CompletableFuture<List<Object>>> send(List<List<String>> commands) {
        Request request = new Request(
                commands,
                Stream.generate(CompletableFuture<List<Object>>::new)
                        .limit(commands.size())
                        .toList());
        requests.add(request);
        if (closed) {
            failQueued();
        }
        return request.replies();
    }

    private void serve(@Nullable Runnable subscription) {
        List<Request> batch = new ArrayList<>();
        try {
            if (subscription != null) {
                subscription.run();
            }
            while (!closed) {
                batch.add(requests.take());
                requests.drainTo(batch);
                exchange(batch);
                batch.clear();
            }
        } catch (InterruptedException | RuntimeException e) {
            closed = true;
            batch.forEach(request -> request.fail(e));
        } finally {
            closed = true;
            failQueued();
            disconnect();
        }
    }

    private void exchange(List<Request> batch) {
        int sent = 0;
        for (Request request : batch) {
            for (List<String> words : request.commands()) {
                driverConnection.sendCommand(
                        () -> words.get(0).getBytes(StandardCharsets.UTF_8),
                        words.subList(1, words.size()).toArray(String[]::new));
                sent++;
            }
        }
        Iterator<Object> replies = driverConnection.getMany(sent).iterator();
        for (Request request : batch) {
            for (CompletableFuture<List<Object>> awaited : request.replies()) {
                Object reply = replies.next();
                if (reply instanceof JedisDataException error) {
                    awaited.completeExceptionally(error);
                } else {
                    awaited.complete(decode(reply instanceof List<?> list ? list : Collections.singletonList(reply)));
                }
            }
        }
    }

    /** Gives a reply the form that Lettuce does, in which a map is a list of names and values. */
    private static List<Object> decode(List<?> reply) {
        List<Object> items = new ArrayList<>();
        for (Object item : reply) {
            if (item instanceof Map.Entry<?, ?> field) {
                items.addAll(decode(Arrays.asList(field.getKey(), field.getValue())));
            } else if (item instanceof List<?> nested) {
                items.add(decode(nested));
            } else {
                items.add(item instanceof byte[] text ? new String(text, StandardCharsets.UTF_8) : item);
            }
        }
        return items;
    }

    private void failQueued() {
        for (Request request = requests.poll(); request != null; request = requests.poll()) {
            request.fail(TransientFailure.connectionClosed());
        }
    }

    private void disconnect() {
        try {
            driverConnection.close();
        } catch (RuntimeException e) {
            log.debug("The connection had already ended", e);
        }
    }

    private record Request(List<List<String>> commands, List<CompletableFuture<List<Object>>> replies) {

        void fail(Exception failure) {
            replies.forEach(reply -> reply.completeExceptionally(failure));
        }
    }
}
