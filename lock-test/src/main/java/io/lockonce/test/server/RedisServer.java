package io.lockonce.test.server;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/**
 * A Redis server that saves nothing by itself. It runs the binary that {@code LOCKONCE_REDIS_SERVER} names, or {@code
 * redis-server} from the PATH, or else a Docker container, which can be neither paused nor part of a topology.
 */
public final class RedisServer implements AutoCloseable {

    private final int port = Loopback.freePort();
    private final TempDirectory directory = new TempDirectory("redis");
    private final List<String> options;
    private final Map<String, String> settings = new LinkedHashMap<>();
    private @Nullable ChildProcess process;
    private Runnable stop = () -> {};

    private RedisServer(List<String> options) {
        this.options = options;
        restart();
    }

    /** Starts a server, with any further command-line options, and waits until it accepts connections. */
    public static RedisServer start(String... options) {
        return new RedisServer(List.of(options));
    }

    /** Returns the port, on {@link Loopback#HOST}. */
    public int port() {
        return port;
    }

    /** Returns the address as {@code host:port}. */
    public String address() {
        return Loopback.HOST + ":" + port;
    }

    /** Kills the server if it runs, and starts it on the same port: empty, unless it was told to {@code SAVE}. */
    public void restart() {
        kill();
        Optional<Path> binary = ChildProcess.find("redis-server", "LOCKONCE_REDIS_SERVER");
        List<String> command = new ArrayList<>(List.of("--port", String.valueOf(port), "--save", ""));
        command.addAll(options);
        settings.forEach((name, value) -> command.addAll(List.of("--" + name, value)));
        if (binary.isEmpty()) {
            command.add(0, "redis-server");
            stop = Containers.start("redis-server", "redis:7", port, port, Map.of(), command.toArray(String[]::new));
            return;
        }
        command.addAll(0, List.of(binary.get().toString(), settingsFile().toString()));
        command.addAll(
                List.of("--bind", Loopback.HOST, "--dir", directory.path().toString()));
        command.addAll(List.of("--repl-diskless-sync-delay", "0"));
        ChildProcess started = ChildProcess.start(command);
        started.awaitOutput(options.contains("--sentinel") ? "Sentinel ID is" : "Ready to accept connections");
        process = started;
        stop = started::close;
    }

    /** Ends the server as {@code kill -9} does. */
    public void kill() {
        stop.run();
        stop = () -> {};
    }

    /** Kills the server, and deletes the snapshot that it has saved or been sent as a replica. */
    public void wipe() {
        kill();
        Io.unchecked(() -> Files.deleteIfExists(directory.path().resolve("dump.rdb")));
    }

    /** Changes a setting of the running server, and keeps it through restarts. */
    public void configure(String name, String value) {
        call("CONFIG SET " + name + " " + value);
        settings.put(name, value);
    }

    /** Freezes the server, which keeps its sockets open and answers nothing. */
    public void pause() {
        Objects.requireNonNull(process).pause();
    }

    /** Lets a paused server go on. */
    public void resume() {
        Objects.requireNonNull(process).resume();
    }

    /**
     * Runs a command, written as for {@code redis-cli}, on a new connection.
     *
     * @return the values of the reply, with those of nested lists in their place
     * @throws IllegalStateException for an error reply
     */
    public List<String> call(String command) {
        try (Socket socket = new Socket(Loopback.address(), port)) {
            socket.setSoTimeout(20_000);
            socket.getOutputStream().write((command + "\r\n").getBytes(StandardCharsets.UTF_8));
            List<String> values = new ArrayList<>();
            read(new DataInputStream(new BufferedInputStream(socket.getInputStream())), values);
            return values;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until the command's reply has this text in it. */
    public void await(String command, String text) {
        Awaitility.await(command + " on " + port + " shows " + text)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(25))
                .atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(UncheckedIOException.class)
                .until(() -> String.join(" ", call(command)).contains(text));
    }

    /** Waits until this many replicas acknowledge a write, which they do a moment after they show as online. */
    void awaitReplicas(int count) {
        await("INFO replication", "connected_slaves:" + count);
        await("WAIT " + count + " 50", String.valueOf(count));
    }

    @Override
    public void close() {
        kill();
        directory.close();
    }

    /** A Sentinel needs a settings file that it can write to. */
    private Path settingsFile() {
        return Io.unchecked(() -> Files.writeString(directory.path().resolve("redis.conf"), ""));
    }

    private static void read(DataInputStream in, List<String> values) throws IOException {
        int type = in.readByte();
        StringBuilder line = new StringBuilder();
        for (int next = in.readByte(); next != '\n'; next = in.readByte()) {
            line.append((char) next);
        }
        String text = line.toString().strip();
        if (type == '-') {
            throw new IllegalStateException(text);
        } else if (type == '*') {
            for (int i = Integer.parseInt(text); i > 0; i--) {
                read(in, values);
            }
        } else if (type != '$') {
            values.add(text);
        } else if (!text.equals("-1")) {
            values.add(new String(in.readNBytes(Integer.parseInt(text)), StandardCharsets.UTF_8));
            in.skipNBytes(2);
        }
    }
}
