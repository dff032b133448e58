package io.lockonce.lock.etcd;

import io.etcd.jetcd.api.AuthGrpc;
import io.etcd.jetcd.api.AuthenticateRequest;
import io.etcd.jetcd.api.AuthenticateResponse;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.TxnResponse;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.lockonce.internal.Stages;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Makes calls as the user. It logs in when it must, and tries the next member when one is down. */
final class Connection {

    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final CompletableFuture<String> NO_TOKEN = CompletableFuture.completedFuture("");

    private final EtcdServers servers;
    private final Endpoints endpoints;
    private final AtomicReference<@Nullable CompletableFuture<String>> token = new AtomicReference<>();
    private final AtomicBoolean probing = new AtomicBoolean();

    Connection(EtcdServers servers, Runnable onSwitch) {
        this.servers = servers;
        endpoints = new Endpoints(servers, onSwitch);
    }

    CompletableFuture<RangeResponse> read(RangeRequest request) {
        return call(KVGrpc.getRangeMethod(), request, () -> {});
    }

    CompletableFuture<TxnResponse> write(TxnRequest request) {
        return call(KVGrpc.getTxnMethod(), request, () -> {});
    }

    /** {@code onDoubt} runs whenever a try has failed, and so may still take effect later. */
    <Q, A> CompletableFuture<A> call(MethodDescriptor<Q, A> method, Q request, Runnable onDoubt) {
        return call(method, request, onDoubt, endpoints.count(), true);
    }

    private <Q, A> CompletableFuture<A> call(
            MethodDescriptor<Q, A> method, Q request, Runnable onDoubt, int members, boolean mayLogIn) {
        CompletableFuture<String> used = token();
        return used.thenCompose(text -> endpoints.send(method, request, text)).exceptionallyCompose(failure -> {
            onDoubt.run();
            if (mayLogIn && servers.user != null && Failures.needsLogin(failure)) {
                token.compareAndSet(used, null);
                return call(method, request, onDoubt, members, false);
            } else if (members > 1 && Failures.is(Status.Code.UNAVAILABLE, failure)) {
                return call(method, request, onDoubt, members - 1, mayLogIn);
            }
            return CompletableFuture.failedFuture(Failures.forEngine(failure));
        });
    }

    /** It has the token of the last call, and keeps that one even when it expires. */
    <Q, A> StreamObserver<Q> stream(MethodDescriptor<Q, A> method, StreamObserver<A> replies, Executor executor) {
        return endpoints.stream(
                method, replies, token().exceptionally(failure -> "").getNow(""), executor);
    }

    /** Only a call can show that a member is frozen. Its watches would just stay silent. */
    void probeIfQuiet(RangeRequest cheap) {
        if (endpoints.nanosSinceAnswer() > QUIET_NANOS && !probing.getAndSet(true)) {
            read(cheap).whenComplete((reply, failure) -> probing.set(false));
        }
    }

    private CompletableFuture<String> token() {
        String user = servers.user;
        CompletableFuture<String> known = user == null ? NO_TOKEN : token.get();
        if (known != null && !known.isCompletedExceptionally()) {
            return known;
        }
        CompletableFuture<String> fresh = new CompletableFuture<>();
        if (!token.compareAndSet(known, fresh)) {
            return token();
        }
        Stages.relay(Stages.call(() -> logIn(Objects.requireNonNull(user))), fresh);
        return fresh;
    }

    /** A cluster may turn authentication on only after its clients have been given their passwords. */
    private CompletableFuture<String> logIn(String user) {
        AuthenticateRequest request = AuthenticateRequest.newBuilder()
                .setName(user)
                .setPassword(servers.password)
                .build();
        return endpoints
                .send(AuthGrpc.getAuthenticateMethod(), request, "")
                .thenApply(AuthenticateResponse::getToken)
                .exceptionallyCompose(failure -> Failures.says("authentication is not enabled", failure)
                        ? NO_TOKEN
                        : CompletableFuture.failedFuture(failure));
    }

    void close() {
        endpoints.close();
    }
}
