package io.lockonce.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.jdbc.core.JdbcTemplate;

/** The application that a page's files make, compiled and running in this JVM. Only its addresses are changed. */
final class RunningExample implements AutoCloseable {

    private final URLClassLoader loader;
    private final ConfigurableApplicationContext context;

    /** Of two files with one path, the later replaces the earlier. */
    RunningExample(List<ProjectFile> files, Path folder, RedisServer redis, String... settings) throws Exception {
        // Spring Boot looks for this file only once in a JVM, so every example needs it if any does.
        ProjectFile noMessages = new ProjectFile("src/main/resources/messages.properties", "");
        compile(Stream.concat(Stream.of(noMessages), files.stream()).toList(), folder);
        loader = new URLClassLoader(
                new URL[] {folder.resolve("src/main/resources").toUri().toURL()},
                getClass().getClassLoader());
        List<String> arguments = new ArrayList<>(List.of(
                "--server.address=" + Loopback.HOST,
                "--server.port=0",
                "--spring.data.redis.host=" + Loopback.HOST,
                "--spring.data.redis.port=" + redis.port(),
                // These libraries are here only so that other pages compile.
                "--spring.autoconfigure.exclude=com.baomidou.lock.spring.boot.autoconfigure.LockAutoConfiguration,"
                        + "org.apache.rocketmq.spring.autoconfigure.RocketMQAutoConfiguration",
                // A test may keep a row locked for longer than H2's two seconds.
                "--spring.datasource.hikari.connection-init-sql=SET LOCK_TIMEOUT 60000"));
        arguments.addAll(List.of(settings));

        Thread thread = Thread.currentThread();
        ClassLoader original = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        try {
            context = new SpringApplication(new DefaultResourceLoader(loader), type("ShopApplication"))
                    .run(arguments.toArray(String[]::new));
        } finally {
            thread.setContextClassLoader(original);
        }
    }

    /** Puts the classes beside the resources, so that one folder is the class path. */
    private static void compile(List<ProjectFile> files, Path folder) throws IOException {
        Set<String> sources = new LinkedHashSet<>();
        for (ProjectFile file : files) {
            Path path = folder.resolve(file.path());
            Files.createDirectories(path.getParent());
            Files.writeString(path, file.content());
            if (file.path().endsWith(".java")) {
                sources.add(path.toString());
            }
        }
        Stream<String> options = Stream.of(
                "-parameters",
                "-proc:none",
                "-encoding",
                "UTF-8",
                "-d",
                folder.resolve("src/main/resources").toString());
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        null,
                        errors,
                        Stream.concat(options, sources.stream()).toArray(String[]::new));
        assertThat(status).as(errors::toString).isZero();
    }

    Class<?> type(String simpleName) throws ClassNotFoundException {
        return loader.loadClass("shop." + simpleName);
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    int count(String tableAndCondition) {
        return bean(JdbcTemplate.class).queryForObject("select count(*) from " + tableAndCondition, Integer.class);
    }

    /** Counts the threads that have called the bean and have not returned, whether they run or wait for a lock. */
    long callsOn(String simpleName) {
        return Thread.getAllStackTraces().values().stream()
                .filter(stack ->
                        Stream.of(stack).anyMatch(frame -> frame.getClassName().startsWith("shop." + simpleName)))
                .count();
    }

    static void awaitUntil(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    @Override
    public void close() throws IOException {
        context.close();
        loader.close();
    }
}
