package io.lockonce.bench;

import io.lockonce.lock.spring.LockAutoConfiguration;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.context.metrics.buffering.BufferingApplicationStartup;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.FileSystemUtils;

/** Times all start-up checks, the scan for calls through this among them, on 500 classes of beans in a cold JVM. */
public final class StartUp {

    private static final int BEANS = 500;

    /** Each bean has five of these: 15 methods and 5 lambdas. The safe recursion is left in only some beans. */
    private static final String METHODS = """
            @io.lockonce.lock.spring.DistributedLock(name = "stock", key = "#p0")
            public int sellN(String sku, java.util.List<String> users) {
                users.forEach(user -> sold.merge(user, countN(sku), Integer::sum));
                return users.size() > 9 ? sellN(sku, users.subList(0, 9)) : countN(sku);
            }
            public String describeN(String sku) {
                try {
                    return sku.strip() + " has sold " + countN(sku);
                } catch (IllegalStateException e) {
                    throw new IllegalArgumentException(sku, e);
                }
            }
            private int countN(String sku) {
                int count = 0;
                for (var sale : sold.entrySet()) {
                    count += sale.getKey().startsWith(sku) ? sale.getValue() : 0;
                }
                return count;
            }
            """;

    private StartUp() {}

    /** Prints the time. Takes how many of the beans call their own locked methods; by default one in twenty does. */
    public static void main(String[] arguments) throws Exception {
        Path folder = Files.createTempDirectory("lockonce-start-up");
        try (URLClassLoader loader =
                        new URLClassLoader(new URL[] {folder.toUri().toURL()});
                var context = new AnnotationConfigApplicationContext()) {
            compileBeans(folder, arguments.length == 0 ? BEANS / 20 : Integer.parseInt(arguments[0]));
            BufferingApplicationStartup steps = new BufferingApplicationStartup(100_000);
            steps.addFilter(step -> step.getName().equals("spring.beans.smart-initialize"));
            context.setApplicationStartup(steps);
            context.setClassLoader(loader);
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("bench", Map.of("lockonce.lock.backend", "local")));
            context.register(AopAutoConfiguration.class, LockAutoConfiguration.class);
            for (int i = 0; i < BEANS; i++) {
                context.register(loader.loadClass("com.example.Stock" + i));
            }
            context.refresh();
            steps.getBufferedTimeline()
                    .getEvents()
                    .forEach(event -> event.getStartupStep().getTags().forEach(tag -> {
                        if (tag.getValue().equals("lockonceSetupCheck")) {
                            System.out.println("Checked " + BEANS + " beans in "
                                    + event.getDuration().toMillis() + " ms");
                        }
                    }));
        } finally {
            FileSystemUtils.deleteRecursively(folder);
        }
    }

    /** In a process of its own, so that this one stays cold. */
    private static void compileBeans(Path folder, int recursive) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "javac").toString(),
                "-proc:none",
                "-cp",
                System.getProperty("java.class.path"),
                "-d",
                folder.toString()));
        String methods = IntStream.range(0, 5)
                .mapToObj(group -> METHODS.replace("N(", group + "("))
                .collect(Collectors.joining());
        for (int i = 0; i < BEANS; i++) {
            String source = "package com.example; public class Stock" + i
                    + " { private final java.util.Map<String, Integer> sold = new java.util.HashMap<>();"
                    + (i < recursive ? methods : methods.replaceAll("\\? sell\\d\\(sku, [^:]*", "? 9 ")) + "}";
            command.add(Files.writeString(folder.resolve("Stock" + i + ".java"), source)
                    .toString());
        }
        if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
            throw new IllegalStateException("The beans did not compile.");
        }
    }
}
