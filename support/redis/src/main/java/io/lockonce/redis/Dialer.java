package io.lockonce.redis;

import java.util.function.Consumer;

/** Opens links through one driver, with the application's credentials and TLS settings. Opening blocks. */
interface Dialer {

    Link toServer(Address address);

    Link toSentinel(Address address);

    /** Returns a link that only listens. If Redis refuses the channel, it stays open and silent. */
    Link subscribe(Address address, String channel, Consumer<String> listener);

    void close();
}
