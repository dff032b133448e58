package io.lockonce.integrations;

import io.lockonce.internal.Daemons;
import io.lockonce.test.server.Loopback;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.function.UnaryOperator;

/** Imitates a managed Redis: a loopback proxy that answers some commands, and passes the rest to a real server. */
final class RedisProxy implements AutoCloseable {

    /** In place of a reply, closes the client's socket. */
    static final String CLOSE = "close";

    private static final ThreadFactory THREADS = Daemons.named("redis-proxy");

    private final ServerSocket listener;
    private final int serverPort;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private volatile Rule rule = command -> null;
    private volatile UnaryOperator<String> replies = reply -> reply;

    interface Rule {

        /** Returns the reply in Redis's protocol, or null to pass the command on. It may change the command first. */
        String answer(List<String> command);
    }

    RedisProxy(int serverPort) {
        this.serverPort = serverPort;
        try {
            listener = new ServerSocket(0, 50, InetAddress.getByName(Loopback.HOST));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        THREADS.newThread(this::accept).start();
    }

    static String error(String text) {
        return "-" + text + "\r\n";
    }

    static String text(String value) {
        return "$" + value.length() + "\r\n" + value + "\r\n";
    }

    static String list(List<String> values) {
        return "*" + values.size() + "\r\n"
                + String.join("", values.stream().map(RedisProxy::text).toList());
    }

    int port() {
        return listener.getLocalPort();
    }

    /** The rule sees the command's name in upper case. */
    void follow(Rule next) {
        rule = next;
    }

    void rewriteReplies(UnaryOperator<String> change) {
        replies = change;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                sockets.add(client);
                THREADS.newThread(() -> serve(client)).start();
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket client) {
        try (client;
                Socket server = new Socket(Loopback.HOST, serverPort)) {
            sockets.add(server);
            client.setTcpNoDelay(true);
            var commands = new DataInputStream(new BufferedInputStream(client.getInputStream()));
            var answers = new DataInputStream(new BufferedInputStream(server.getInputStream()));
            while (true) {
                List<String> command = readCommand(commands);
                String own =
                        command.get(0).equals("HELLO") ? error("ERR unknown command 'HELLO'") : rule.answer(command);
                if (CLOSE.equals(own)) {
                    return;
                } else if (own == null) {
                    write(server.getOutputStream(), list(command));
                }
                write(client.getOutputStream(), own != null ? own : replies.apply(readReply(answers)));
                if (own == null && command.get(0).equals("SUBSCRIBE")) {
                    answers.transferTo(client.getOutputStream());
                }
            }
        } catch (IOException closed) {
            // Either side has left.
        }
    }

    private static List<String> readCommand(DataInputStream in) throws IOException {
        List<String> words = new ArrayList<>();
        for (int left = length(readLine(in)); left > 0; left--) {
            words.add(readText(in, length(readLine(in))));
        }
        words.set(0, words.get(0).toUpperCase(Locale.ROOT));
        return words;
    }

    private static String readReply(DataInputStream in) throws IOException {
        String line = readLine(in);
        if (line.startsWith("$") && length(line) >= 0) {
            return text(readText(in, length(line)));
        }
        StringBuilder reply = new StringBuilder(line);
        for (int left = line.startsWith("*") ? length(line) : 0; left > 0; left--) {
            reply.append(readReply(in));
        }
        return reply.toString();
    }

    private static String readLine(DataInputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = 0; next != '\n'; line.append((char) next)) {
            next = in.readUnsignedByte();
        }
        return line.toString();
    }

    /** One character for each byte, so that any text passes unchanged. */
    private static String readText(DataInputStream in, int length) throws IOException {
        String value = new String(in.readNBytes(length), StandardCharsets.ISO_8859_1);
        in.skipNBytes(2);
        return value;
    }

    private static int length(String line) {
        return Integer.parseInt(line.substring(1).strip());
    }

    private static void write(OutputStream out, String data) throws IOException {
        out.write(data.getBytes(StandardCharsets.ISO_8859_1));
    }
}
