package io.lockonce.redis;

import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Knows which server is the primary for a key, and whether others agree. No method blocks. */
interface Topology {

    /** Returns the primaries as last seen, which may be out of date. */
    CompletableFuture<Primaries> primaries();

    /** Reads the primaries again, because this server has failed or redirected a call. */
    CompletableFuture<Primaries> refresh(Address suspect);

    /**
     * Returns the last time, on {@link System#nanoTime}, at which the Sentinels or the other cluster nodes could reach
     * this primary and were not replacing it. It is empty if they do not confirm it as the primary.
     */
    CompletableFuture<OptionalLong> confirmedAt(Address primary);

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
    record OnePrimary(Address address) implements Primaries {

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
