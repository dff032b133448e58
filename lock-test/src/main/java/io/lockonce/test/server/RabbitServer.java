package io.lockonce.test.server;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * A RabbitMQ node with a port mapper of its own, so that it meets no other node on the machine. Its user is
 * {@code guest}. It needs the programs of RabbitMQ and Erlang, and does not run in Docker.
 */
public final class RabbitServer implements AutoCloseable {

    /** The script on Debian's PATH would switch to the system's own user and folders. */
    private static final Path DEBIAN = Path.of("/usr/lib/rabbitmq/bin/rabbitmq-server");

    private static final String VARIABLE = "LOCKONCE_RABBITMQ_SERVER";

    private final TempDirectory files = new TempDirectory("rabbitmq");
    private final int port = Loopback.freePort();
    private final int nodePort = Loopback.freePort();
    private final int mapperPort = Loopback.freePort();
    private final String cookie = UUID.randomUUID().toString().replace("-", "");
    private final List<ChildProcess> processes = new ArrayList<>();

    private RabbitServer() {}

    /**
     * Starts a node, with any further lines of {@code rabbitmq.conf}, and waits until it accepts connections.
     * {@code LOCKONCE_RABBITMQ_SERVER} can name its {@code rabbitmq-server} program.
     */
    public static RabbitServer start(String... settings) {
        RabbitServer server = new RabbitServer();
        try {
            server.launch(settings);
            return server;
        } catch (RuntimeException | AssertionError e) {
            server.close();
            throw e;
        }
    }

    /** Returns the AMQP port, on {@link Loopback#HOST}. */
    public int port() {
        return port;
    }

    /** Returns how many messages a queue holds. Unlike AMQP's count, this includes those that are not acknowledged. */
    public int messagesIn(String queue) {
        String expression = "{ok, Q} = rabbit_amqqueue:lookup(rabbit_misc:r(<<\"/\">>, queue, <<\"" + queue + "\">>)),"
                + " [{messages, N}] = rabbit_amqqueue:info(Q, [messages]), N.";
        // It answers in milliseconds, where rabbitmqctl takes a second.
        String call = "echo \"$0\" | erl_call -e -R -address " + Loopback.HOST + ":" + nodePort + " -c " + cookie;
        try (ChildProcess process = ChildProcess.start(List.of("sh", "-c", call, expression))) {
            return Integer.parseInt(process.awaitSuccess().output().strip().replaceAll("^\\{ok, ?(\\d+)}$", "$1"));
        }
    }

    private void launch(String... settings) {
        Path program = Optional.of(DEBIAN)
                .filter(path -> System.getenv(VARIABLE) == null && Files.isExecutable(path))
                .or(() -> ChildProcess.find("rabbitmq-server", VARIABLE))
                .orElseThrow(() -> new IllegalStateException("rabbitmq-server is not on the PATH. Install it."));
        Path home = files.path();
        String configuration =
                "listeners.tcp.default = " + Loopback.HOST + ":" + port + "\n" + String.join("\n", settings) + "\n";
        Io.unchecked(() -> Files.writeString(home.resolve("rabbitmq.conf"), configuration));
        run(List.of("epmd", "-address", Loopback.HOST, "-port", String.valueOf(mapperPort)), mapperPort);
        run(
                List.of(
                        "env",
                        "HOME=" + home,
                        "ERL_EPMD_PORT=" + mapperPort,
                        // These also reach the helper nodes that RabbitMQ starts. Idle schedulers would spin.
                        "ERL_AFLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} -setcookie " + cookie
                                + " +sbwt none +sbwtdcpu none +sbwtdio none",
                        "ERL_CRASH_DUMP_SECONDS=0",
                        "RABBITMQ_NODENAME=rabbit@localhost",
                        "RABBITMQ_DIST_PORT=" + nodePort,
                        "RABBITMQ_CONF_ENV_FILE=" + home.resolve("none"),
                        "RABBITMQ_CONFIG_FILE=" + home.resolve("rabbitmq.conf"),
                        "RABBITMQ_ADVANCED_CONFIG_FILE=" + home.resolve("advanced.config"),
                        "RABBITMQ_ENABLED_PLUGINS_FILE=" + home.resolve("plugins"),
                        "RABBITMQ_MNESIA_BASE=" + home.resolve("data"),
                        "RABBITMQ_LOG_BASE=" + home,
                        "RABBITMQ_LOGS=-",
                        program.toString()),
                port);
    }

    private void run(List<String> command, int listensOn) {
        ChildProcess process = ChildProcess.start(command);
        processes.add(0, process);
        process.awaitUntil(() -> {
            try (Socket socket = new Socket(Loopback.address(), listensOn)) {
                return true;
            } catch (IOException notYet) {
                return false;
            }
        });
    }

    @Override
    public void close() {
        processes.forEach(ChildProcess::close);
        files.close();
    }
}
