package io.lockonce.redis;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** A Lettuce connection, closed as soon as its socket is, so that Lettuce cannot replay commands on another. */
final class LettuceServerConnection implements ServerConnection, RedisConnectionStateListener {

    private final StatefulRedisConnection<String, String> driverConnection;
    private final AtomicBoolean closed = new AtomicBoolean();

    private final Consumer<CompletableFuture<Void>> onClosing;

    private LettuceServerConnection(
            StatefulRedisConnection<String, String> driverConnection, Consumer<CompletableFuture<Void>> onClosing) {
        this.onClosing = onClosing;
        this.driverConnection = driverConnection;
    }

    /** {@code onClosing} gets the end of the close, which Lettuce carries out in the background. */
    static ServerConnection over(
            StatefulRedisConnection<String, String> driverConnection, Consumer<CompletableFuture<Void>> onClosing) {
        LettuceServerConnection connection = new LettuceServerConnection(driverConnection, onClosing);
        // Every call has a timeout of ours, so Lettuce need not set a timer for each command.
        driverConnection.setTimeout(Duration.ZERO);
        driverConnection.addListener(connection);
        return connection;
    }

    @Override
    public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
        close();
    }

    @Override
    public boolean isOpen() {
        return !closed.get() && driverConnection.isOpen();
    }

    @Override
    public void close() {
        // A client that shuts down closes its connections itself, and warns of a second close.
        if (!closed.getAndSet(true)
                && !(driverConnection instanceof RedisChannelHandler<?, ?> handler && handler.isClosed())) {
            onClosing.accept(driverConnection.closeAsync());
        }
    }

    @Override
    public List<CompletableFuture<List<Object>>> send(List<List<String>> commands) {
        List<AsyncCommand<String, String, List<Object>>> all = new ArrayList<>(commands.size());
        commands.forEach(words -> all.add(command(words)));
        List<CompletableFuture<List<Object>>> replies = new ArrayList<>(all.size());
        all.forEach(command -> replies.add(command.exceptionally(LettuceServerConnection::rethrow)));
        if (all.size() == 1) {
            driverConnection.dispatch(all.get(0));
        } else {
            driverConnection.dispatch(all);
        }
        return replies;
    }

    /** Lettuce cancels the commands of a closed connection. This gives the user a clearer error. */
    private static List<Object> rethrow(Throwable failure) {
        throw failure instanceof CancellationException
                ? TransientFailure.connectionClosed()
                : new CompletionException(failure);
    }

    private static AsyncCommand<String, String, List<Object>> command(List<String> words) {
        return new AsyncCommand<>(new Command<>(
                CommandType.valueOf(words.get(0)),
                new NestedMultiOutput<>(StringCodec.UTF8),
                new EncodedArguments(words.subList(1, words.size()))));
    }

    /** Lettuce would write each argument to its buffer in five steps, on the one thread that serves every reply. */
    private static final class EncodedArguments extends CommandArgs<String, String> {

        /** A dollar sign, up to ten digits, and two line ends. */
        private static final int FRAME_BYTES = 15;

        private static final short LINE_END = 0x0d0a;

        private final int count;
        private final ByteBuffer encoded;

        EncodedArguments(List<String> words) {
            super(StringCodec.UTF8);
            count = words.size();
            byte[][] each = new byte[count][];
            int size = 0;
            for (int i = 0; i < count; i++) {
                each[i] = words.get(i).getBytes(StandardCharsets.UTF_8);
                size += each[i].length + FRAME_BYTES;
            }
            encoded = ByteBuffer.allocate(size);
            for (byte[] word : each) {
                encoded.put((byte) '$');
                putDigits(word.length);
                encoded.putShort(LINE_END).put(word).putShort(LINE_END);
            }
            encoded.flip();
        }

        private void putDigits(int number) {
            if (number >= 10) {
                putDigits(number / 10);
            }
            encoded.put((byte) ('0' + number % 10));
        }

        @Override
        public int count() {
            return count;
        }

        @Override
        public void encode(ByteBuf buffer) {
            buffer.writeBytes(encoded.duplicate());
        }
    }
}
