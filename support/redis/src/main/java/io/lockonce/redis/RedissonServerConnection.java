package io.lockonce.redis;

import io.lockonce.internal.Stages;
import io.netty.channel.Channel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisAskException;
import org.redisson.client.RedisConnection;
import org.redisson.client.RedisException;
import org.redisson.client.RedisOutOfMemoryException;
import org.redisson.client.RedisRedirectException;
import org.redisson.client.codec.StringCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.decoder.MultiDecoder;

/** A Redisson connection, closed as soon as its socket is, so that Redisson cannot go on with another. */
final class RedissonServerConnection implements ServerConnection {

    private static final MultiDecoder<Object> LISTS = (items, state) -> items;

    private final RedisConnection driverConnection;
    private final Channel socket;

    /** Redisson does not fail a command whose socket closes after it was written. */
    private final Set<CommandData<Object, Object>> unanswered = ConcurrentHashMap.newKeySet();

    private volatile boolean closed;

    private RedissonServerConnection(RedisConnection driverConnection) {
        this.driverConnection = driverConnection;
        socket = driverConnection.getChannel();
    }

    static ServerConnection over(RedisConnection driverConnection) {
        RedissonServerConnection connection = new RedissonServerConnection(driverConnection);
        var unused = connection.socket.closeFuture().addListener(ended -> connection.close());
        return connection;
    }

    /** Returns the failure in Redis's own words. Redisson rewrites some, and adds the arguments, which are private. */
    static Throwable asReply(Throwable wrapped) {
        Throwable failure = Stages.unwrap(wrapped);
        if (failure instanceof RedisRedirectException redirect) {
            // Nothing reads the slot, whose getter differs between versions.
            return new RedisException((failure instanceof RedisAskException ? "ASK 0 " : "MOVED 0 ")
                    + redirect.getUrl().getHost() + ":" + redirect.getUrl().getPort());
        }
        String message = String.valueOf(failure.getMessage());
        int end = message.indexOf(". channel: ");
        if (end < 0) {
            return failure;
        }
        return new RedisException(
                (failure instanceof RedisOutOfMemoryException ? "OOM " : "") + message.substring(0, end));
    }

    @Override
    public boolean isOpen() {
        return !closed && socket.isActive();
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            var unused = driverConnection.closeAsync();
        }
        failUnanswered();
    }

    @Override
    public List<CompletableFuture<List<Object>>> send(List<List<String>> commands) {
        List<CommandData<Object, Object>> all = new ArrayList<>(commands.size());
        List<CompletableFuture<List<Object>>> replies = new ArrayList<>(commands.size());
        for (List<String> words : commands) {
            CompletableFuture<Object> answer = new CompletableFuture<>();
            CompletableFuture<List<Object>> reply = new CompletableFuture<>();
            CommandData<Object, Object> command = new CommandData<>(
                    answer,
                    StringCodec.INSTANCE,
                    new RedisCommand<>(words.get(0), LISTS),
                    words.subList(1, words.size()).toArray());
            unanswered.add(command);
            answer.whenComplete((value, failure) -> {
                unanswered.remove(command);
                if (failure != null) {
                    reply.completeExceptionally(asReply(failure));
                } else {
                    reply.complete(asList(value));
                }
            });
            all.add(command);
            replies.add(reply);
        }
        if (closed) {
            failUnanswered();
        } else {
            // One task, so that no other thread's command comes between these.
            socket.eventLoop().execute(() -> all.forEach(this::write));
        }
        return replies;
    }

    private void write(CommandData<Object, Object> command) {
        var unused = socket.writeAndFlush(command).addListener(written -> {
            if (!written.isSuccess()) {
                close();
            }
        });
    }

    @SuppressWarnings("unchecked")
    private static List<Object> asList(@Nullable Object value) {
        return value instanceof List<?> list ? (List<Object>) list : Collections.singletonList(value);
    }

    private void failUnanswered() {
        unanswered.forEach(command -> command.tryFailure(TransientFailure.connectionClosed()));
    }
}
