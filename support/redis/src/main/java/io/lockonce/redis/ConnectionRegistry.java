package io.lockonce.redis;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** One connection for each address in use. */
final class ConnectionRegistry<L extends ServerConnection> {

    private static final Duration ABANDONED = Duration.ofMinutes(1);

    private final Map<Address, Reconnector<L>> connections = new ConcurrentHashMap<>();
    private final Function<Address, L> open;
    private boolean closed;

    ConnectionRegistry(Function<Address, L> open) {
        this.open = open;
    }

    Reconnector<L> to(Address address) {
        Reconnector<L> connection = connections.get(address);
        return connection != null ? connection : add(address);
    }

    private synchronized Reconnector<L> add(Address address) {
        // Where servers come back under new addresses, the old ones must not pile up.
        connections.forEach((old, connection) -> {
            if (connection.isAbandoned(ABANDONED)) {
                connections.remove(old);
                connection.close();
            }
        });
        Reconnector<L> connection =
                connections.computeIfAbsent(address, absent -> new Reconnector<>(() -> open.apply(address)));
        if (closed) {
            connection.close();
        }
        return connection;
    }

    synchronized void close() {
        closed = true;
        connections.values().forEach(Reconnector::close);
    }
}
