package io.lockonce.integrations;

import static io.lockonce.integrations.Background.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lockonce.test.server.Loopback;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A TCP relay that holds one request back, with whatever follows it on its connection, and delivers it later, even if
 * its sender has gone. Other connections go on working, so a later request can overtake it.
 */
final class LateRelay implements AutoCloseable {

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getByName(Loopback.HOST));
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final Background threads = new Background();
    private final AtomicReference<String> toHold = new AtomicReference<>();
    private final CompletableFuture<Link> held = new CompletableFuture<>();
    private final int serverPort;
    private final String subject;

    private volatile boolean overtaken;

    /** Creates a relay that watches for requests with the subject in them, such as a table's name. */
    LateRelay(int serverPort, String subject) throws IOException {
        this.serverPort = serverPort;
        this.subject = subject;
        threads.start(this::accept);
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Holds back the next request that has this text in it. */
    void hold(String text) {
        toHold.set(text);
    }

    /** Waits until the server has carried out a later request on the subject. */
    void awaitOvertaken() {
        eventually().alias("a later request overtakes the held one").until(() -> overtaken);
    }

    /** Delivers the held request, and waits until the server has answered it. */
    void deliver() {
        threads.open();
        eventually().alias("the server answers the held request").until(() -> held.join().answeredLate);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
        threads.open();
    }

    private IOException accept() {
        try {
            while (true) {
                Link link = new Link(listener.accept(), new Socket(Loopback.HOST, serverPort));
                threads.start(link::passRequests);
                threads.start(link::passReplies);
            }
        } catch (IOException closed) {
            return closed;
        }
    }

    /** One connection. Each direction runs until its socket ends, and returns the exception that ended it, if any. */
    private final class Link {

        private final Socket client;
        private final Socket server;
        private volatile boolean overtaking;
        private volatile boolean sentLate;
        private volatile boolean answeredLate;

        Link(Socket client, Socket server) {
            this.client = client;
            this.server = server;
            sockets.addAll(List.of(client, server));
        }

        IOException passRequests() {
            try {
                for (String data = read(client); data != null; data = read(client)) {
                    String marker = toHold.get();
                    if (marker != null && data.contains(marker) && toHold.compareAndSet(marker, null)) {
                        held.complete(this);
                        threads.pause();
                        sentLate = true;
                    } else if (held.isDone() && data.contains(subject)) {
                        overtaking = true;
                    }
                    server.getOutputStream().write(data.getBytes(ISO_8859_1));
                }
                return null;
            } catch (IOException gone) {
                return gone;
            }
        }

        IOException passReplies() {
            try (client) {
                for (String data = read(server); data != null; data = read(server)) {
                    answeredLate = sentLate;
                    // Redis has not carried out a script that it asks to be sent again.
                    if (overtaking && !data.startsWith("-NOSCRIPT")) {
                        overtaken = true;
                    }
                    client.getOutputStream().write(data.getBytes(ISO_8859_1));
                }
                return null;
            } catch (IOException gone) {
                return gone;
            }
        }

        private static String read(Socket from) throws IOException {
            byte[] buffer = new byte[64 * 1024];
            int length = from.getInputStream().read(buffer);
            return length < 0 ? null : new String(buffer, 0, length, ISO_8859_1);
        }
    }
}
