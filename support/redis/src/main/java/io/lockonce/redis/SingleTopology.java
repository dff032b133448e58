package io.lockonce.redis;

import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** One address. Whatever may stand behind it cannot be asked, so the server is taken at its word. */
final class SingleTopology implements Topology {

    private final CompletableFuture<Primaries> server;

    SingleTopology(Address address) {
        server = CompletableFuture.completedFuture(new Sole(address));
    }

    @Override
    public CompletableFuture<Primaries> primaries() {
        return server;
    }

    @Override
    public CompletableFuture<Primaries> doubt(Address suspect) {
        return server;
    }

    @Override
    public CompletableFuture<OptionalLong> vouchedAt(Address primary) {
        return CompletableFuture.completedFuture(OptionalLong.of(System.nanoTime()));
    }

    @Override
    public void close() {}
}
