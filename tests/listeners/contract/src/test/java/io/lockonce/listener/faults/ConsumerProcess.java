package io.lockonce.listener.faults;

import io.lockonce.test.server.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Starts and kills the {@link ConsumerApplication}, and keeps each JVM's output in a file. */
final class ConsumerProcess implements AutoCloseable {
    private final BrokerUnderTest broker;
    private final Database database;
    private final Path logs;
    private ChildProcess process;
    private int starts;

    ConsumerProcess(BrokerUnderTest broker, Database database, Path logs) {
        this.broker = broker;
        this.database = database;
        this.logs = logs;
    }

    void start(String... jvmOptions) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(jvmOptions));
        command.addAll(List.of(
                // RocketMQ's clients write their logs there.
                "-Duser.home=" + System.getProperty("user.home"),
                "-cp",
                System.getProperty("java.class.path"),
                ConsumerApplication.class.getName(),
                "--spring.main.sources="
                        + broker.listeners().stream().map(Class::getName).collect(Collectors.joining(",")),
                "--spring.application.name=shop",
                "--spring.main.web-application-type=none",
                "--spring.main.keep-alive=true",
                "--spring.datasource.url=" + database.url(),
                "--lockonce.lock.backend=local",
                "--lockonce.idempotent.jdbc.initialize-schema=always"));
        broker.settings().forEach(setting -> command.add("--" + setting));
        process = ChildProcess.start(command);
        starts++;
    }

    void requireAlive() {
        if (!process.isAlive()) {
            throw new IllegalStateException("The consumer has ended by itself");
        }
    }

    /** Sends SIGKILL, and waits until the JVM is gone. */
    void kill() throws IOException {
        if (process != null) {
            process.close();
            Files.writeString(logs.resolve("consumer-" + starts + ".log"), process.output());
            process = null;
        }
    }

    @Override
    public void close() throws IOException {
        kill();
    }
}
