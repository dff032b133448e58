package io.lockonce.lock.etcd;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptors;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Sends each call to one member of the cluster, and keeps to that member until it fails or falls silent.
 *
 * <p>It uses jetcd's gRPC stubs and not its {@code Client}. That one takes the members in turn, so a frozen one would
 * stall a share of all calls, and after an outage it waits for up to two minutes before it connects again.
 */
final class Endpoints {

    /** As long as the engine waits for an answer, so that its next try goes to another member. */
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private static final Metadata.Key<String> TOKEN = Metadata.Key.of("token", Metadata.ASCII_STRING_MARSHALLER);

    /** Makes a member that is cut off from the others fail its calls and end its watches. */
    private static final Metadata.Key<String> NEEDS_LEADER =
            Metadata.Key.of("hasleader", Metadata.ASCII_STRING_MARSHALLER);

    private final List<ManagedChannel> channels;
    private final Runnable onSwitch;

    /** Counts the switches, so that many calls which fail together cause only one. */
    private final AtomicLong turn = new AtomicLong();

    private volatile long answeredAt = System.nanoTime();

    Endpoints(EtcdServers servers, Runnable onSwitch) {
        channels = servers.endpoints.stream().map(servers::channelTo).toList();
        this.onSwitch = onSwitch;
    }

    int count() {
        return channels.size();
    }

    long nanosSinceAnswer() {
        return System.nanoTime() - answeredAt;
    }

    /** An empty token is none. */
    <Q, A> CompletableFuture<A> send(MethodDescriptor<Q, A> method, Q request, String token) {
        long sentIn = turn.get();
        long sentAt = System.nanoTime();
        CompletableFuture<A> reply = new CompletableFuture<>();
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
        ClientCalls.asyncUnaryCall(newCall(sentIn, method, options, token), request, new StreamObserver<>() {
            @Override
            public void onNext(A answer) {
                answeredAt = System.nanoTime();
                reply.complete(answer);
            }

            @Override
            public void onError(Throwable failure) {
                // A member that has answered other calls meanwhile is only busy.
                boolean silent = Failures.is(Status.Code.DEADLINE_EXCEEDED, failure) && answeredAt - sentAt < 0;
                if (silent || Failures.is(Status.Code.UNAVAILABLE, failure)) {
                    leave(sentIn, silent);
                }
                reply.completeExceptionally(failure);
            }

            @Override
            public void onCompleted() {}
        });
        return reply;
    }

    /** Opens a stream, whose replies are delivered through the executor. */
    <Q, A> StreamObserver<Q> stream(
            MethodDescriptor<Q, A> method, StreamObserver<A> replies, String token, Executor executor) {
        return ClientCalls.asyncBidiStreamingCall(
                newCall(turn.get(), method, CallOptions.DEFAULT.withExecutor(executor), token), replies);
    }

    private <Q, A> ClientCall<Q, A> newCall(long in, MethodDescriptor<Q, A> method, CallOptions options, String token) {
        Metadata headers = new Metadata();
        headers.put(NEEDS_LEADER, "true");
        if (!token.isEmpty()) {
            headers.put(TOKEN, token);
        }
        // The caller may be serving a gRPC request, whose cancellation must not end a release.
        Context callers = Context.ROOT.attach();
        try {
            return ClientInterceptors.intercept(channel(in), MetadataUtils.newAttachHeadersInterceptor(headers))
                    .newCall(method, options);
        } finally {
            Context.ROOT.detach(callers);
        }
    }

    private ManagedChannel channel(long in) {
        return channels.get((int) (in % channels.size()));
    }

    private void leave(long failedIn, boolean silent) {
        if (turn.compareAndSet(failedIn, failedIn + 1)) {
            if (silent) {
                // Its next use makes a new connection.
                channel(failedIn).enterIdle();
            } else {
                channel(failedIn).resetConnectBackoff();
            }
            onSwitch.run();
        }
    }

    void close() {
        channels.forEach(ManagedChannel::shutdownNow);
    }
}
