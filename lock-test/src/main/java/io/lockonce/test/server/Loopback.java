package io.lockonce.test.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Collection;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;

/** The only address that fixtures listen on. */
public final class Loopback {

    /** The address, as text. */
    public static final String HOST = "127.0.0.1";

    // Below the ports for outgoing connections, which could otherwise take a server's port while it is down.
    private static final int FIRST_PORT = 20_000;
    private static final int PORTS = 12_000;
    private static final int TRIES = 100;

    /** Each chosen port is reserved by binding the same number in UDP, so other test JVMs do not choose it. */
    private static final Collection<DatagramSocket> CLAIMS = new ConcurrentLinkedQueue<>();

    private Loopback() {}

    /** Returns a free port, which no other fixture is given while this JVM runs. */
    public static int freePort() {
        for (int tries = 1; ; tries++) {
            int port = FIRST_PORT + ThreadLocalRandom.current().nextInt(PORTS);
            try {
                CLAIMS.add(new DatagramSocket(port, address()));
                new ServerSocket(port, 1, address()).close();
                return port;
            } catch (IOException taken) {
                if (tries == TRIES) {
                    throw new UncheckedIOException(taken);
                }
            }
        }
    }

    @SuppressWarnings("AddressSelection") // A literal has one address.
    static InetAddress address() throws IOException {
        return InetAddress.getByName(HOST);
    }

    static ServerSocket listen() throws IOException {
        return new ServerSocket(0, 256, address());
    }
}
