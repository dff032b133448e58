package io.lockonce.redis;

import java.util.function.Consumer;

/** Opens connections through one driver, with the application's credentials and TLS settings. Opening blocks. */
interface Connector {

    ServerConnection toServer(Address address);

    ServerConnection toSentinel(Address address);

    /** Returns a connection that only listens. If Redis refuses the channel, it stays open and silent. */
    ServerConnection subscribe(Address address, String channel, Consumer<String> listener);

    void close();
}
