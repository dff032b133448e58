package io.lockonce.redis;

import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** One fixed address. There is no Sentinel or cluster to ask, so the server always counts as the primary. */
final class SingleTopology implements Topology {

    private final CompletableFuture<Primaries> server;

    SingleTopology(Address address) {
        server = CompletableFuture.completedFuture(new OnePrimary(address));
    }

    @Override
    public CompletableFuture<Primaries> primaries() {
        return server;
    }

    @Override
    public CompletableFuture<Primaries> refresh(Address suspect) {
        return server;
    }

    @Override
    public CompletableFuture<OptionalLong> confirmedAt(Address primary) {
        return CompletableFuture.completedFuture(OptionalLong.of(System.nanoTime()));
    }

    @Override
    public void close() {}
}
