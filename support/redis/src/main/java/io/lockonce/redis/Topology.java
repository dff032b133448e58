package io.lockonce.redis;

import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Knows which server is the primary for a key, and whether others agree. No method blocks. */
interface Topology {

    /** Returns the primaries as last seen, which may be out of date. */
    CompletableFuture<Primaries> primaries();

    /** Looks again, because this server has failed or redirected a call. */
    CompletableFuture<Primaries> doubt(Address suspect);

    /**
     * Returns the last moment, on {@link System#nanoTime}, at which those who could replace this primary were in touch
     * with it and had no plan to; or nothing if they do not vouch for it.
     */
    CompletableFuture<OptionalLong> vouchedAt(Address primary);

    /** Tells whether a server may send a key on to another. */
    default boolean followsRedirects() {
        return false;
    }

    void close();

    /** Who serves which keys. */
    interface Primaries {

        Address of(String key);

        Set<Address> all();
    }

    /** One primary for every key. */
    record Sole(Address address) implements Primaries {

        @Override
        public Address of(String key) {
            return address;
        }

        @Override
        public Set<Address> all() {
            return Set.of(address);
        }
    }
}
