package io.lockonce.redis;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** One link for each address in use. */
final class Links<L extends Link> {

    private static final Duration ABANDONED = Duration.ofMinutes(1);

    private final Map<Address, Reconnector<L>> links = new ConcurrentHashMap<>();
    private final Function<Address, L> open;
    private boolean closed;

    Links(Function<Address, L> open) {
        this.open = open;
    }

    Reconnector<L> to(Address address) {
        Reconnector<L> link = links.get(address);
        return link != null ? link : add(address);
    }

    private synchronized Reconnector<L> add(Address address) {
        // Where servers come back under new addresses, the old ones must not pile up.
        links.forEach((old, link) -> {
            if (link.isAbandoned(ABANDONED)) {
                links.remove(old);
                link.close();
            }
        });
        Reconnector<L> link = links.computeIfAbsent(address, absent -> new Reconnector<>(() -> open.apply(address)));
        if (closed) {
            link.close();
        }
        return link;
    }

    synchronized void close() {
        closed = true;
        links.values().forEach(Reconnector::close);
    }
}
