package io.lockonce.test.server;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/** A process that a test has started. Its output goes to a file, and it is killed when this JVM exits. */
public final class ChildProcess implements AutoCloseable {

    private final List<String> command;
    private final Path log;
    private final Process process;
    private final Thread killer;

    private ChildProcess(List<String> command) throws IOException {
        this.command = command;
        log = Files.createTempFile("lockonce-", ".log");
        log.toFile().deleteOnExit();
        process = new ProcessBuilder(command)
                .directory(new File(System.getProperty("java.io.tmpdir")))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        killer = new Thread(this::kill);
        Runtime.getRuntime().addShutdownHook(killer);
    }

    /** Starts the command. */
    public static ChildProcess start(List<String> command) {
        return Io.unchecked(() -> new ChildProcess(command));
    }

    /** Starts another JVM with this one's class path. */
    public static ChildProcess java(Class<?> mainClass, String... arguments) {
        return java(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName()), arguments);
    }

    /** Starts another JVM from an executable jar. */
    public static ChildProcess java(Path jar, String... arguments) {
        return java(List.of("-jar", jar.toAbsolutePath().toString()), arguments);
    }

    private static ChildProcess java(List<String> program, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC"));
        command.addAll(program);
        command.addAll(List.of(arguments));
        return start(command);
    }

    /** Finds a program: where the environment variable points, if it is set, or else on the PATH. */
    static Optional<Path> find(String program, String variable) {
        String chosen = System.getenv(variable);
        if (chosen != null) {
            return Optional.of(Path.of(chosen));
        }
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(directory -> Path.of(directory, program).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Waits up to two minutes for the condition. It fails with the process's output, at once if that has ended. */
    public ChildProcess awaitUntil(Callable<Boolean> condition) {
        try {
            await().pollInSameThread()
                    .pollInterval(Duration.ofMillis(20))
                    .atMost(Duration.ofMinutes(2))
                    .until(() -> !process.isAlive() || condition.call());
            if (process.isAlive() || condition.call()) {
                return this;
            }
        } catch (ConditionTimeoutException e) {
            kill();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        throw new AssertionError(command.get(0) + " ended or hung before it was ready:\n" + output());
    }

    /** Waits until the process has printed this text. */
    public ChildProcess awaitOutput(String text) {
        return awaitUntil(() -> output().contains(text));
    }

    /** Waits for the process to end, and fails with its output unless it succeeded. */
    public ChildProcess awaitSuccess() {
        return awaitUntil(() -> !process.isAlive() && process.exitValue() == 0);
    }

    /** Tells whether the process has yet to end. */
    public boolean isAlive() {
        return process.isAlive();
    }

    /** Returns what the process has printed so far. */
    public String output() {
        return Io.unchecked(() -> new String(Files.readAllBytes(log), StandardCharsets.UTF_8));
    }

    /** Freezes the process and its children, which keep their sockets open and answer nothing. */
    public void pause() {
        signal("STOP");
    }

    /** Lets a paused process go on. */
    public void resume() {
        signal("CONT");
    }

    private void signal(String name) {
        // The parent goes first, so that it starts no child meanwhile. A child may have ended by itself.
        run(List.of("sh", "-c", "kill -" + name + " " + process.pid()));
        String children = process.descendants().map(child -> " " + child.pid()).collect(Collectors.joining());
        if (!children.isEmpty()) {
            run(List.of("sh", "-c", "kill -" + name + children + " || true"));
        }
    }

    /** Runs the command to its end, and fails with its output unless it succeeded. */
    static void run(List<String> command) {
        start(command).awaitSuccess().close();
    }

    /** Ends the process as {@code kill -9} does, and waits until it is gone. */
    public void kill() {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }

    @Override
    public void close() {
        kill();
        Runtime.getRuntime().removeShutdownHook(killer);
    }
}
