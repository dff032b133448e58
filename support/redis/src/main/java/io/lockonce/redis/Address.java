package io.lockonce.redis;

/** Where a server or a Sentinel listens. */
record Address(String host, int port) {

    /** Returns {@code host:port}, with an IPv6 address in brackets. */
    String inUrl() {
        return host.contains(":") && !host.startsWith("[") ? "[" + host + "]:" + port : toString();
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
