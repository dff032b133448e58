package io.lockonce.redis;

/** Where a server or a Sentinel listens. */
record Address(String host, int port) {

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
