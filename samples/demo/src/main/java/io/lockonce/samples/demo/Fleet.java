package io.lockonce.samples.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Two JVMs of one sample, and the clients that call them. */
final class Fleet implements AutoCloseable {

    private static final int CLIENTS = 32;

    private final List<SampleJvm> jvms = new ArrayList<>();
    private final AtomicBoolean killed = new AtomicBoolean();

    Fleet(Path samples, String sample, Database database, List<String> settings) {
        this(
                samples,
                sample,
                Stream.concat(settings.stream(), database.settings().stream()).toList());
    }

    /** Starts one after the other, because the first creates the tables. */
    Fleet(Path samples, String sample, List<String> arguments) {
        for (int i = 0; i < 2; i++) {
            jvms.add(new SampleJvm(samples, sample, arguments));
        }
    }

    /** Sends requests concurrently, to each JVM in turn, and fails on any status but those expected. */
    void post(int count, IntFunction<Post> request, Set<Integer> expected) throws Exception {
        post(count, request, expected, (reply, number) -> {});
    }

    /** The same, and passes each reply on as it arrives, with the number of its request. */
    void post(int count, IntFunction<Post> request, Set<Integer> expected, ObjIntConsumer<HttpResponse<byte[]>> onReply)
            throws Exception {
        List<Callable<HttpResponse<byte[]>>> requests = IntStream.range(0, count)
                .<Callable<HttpResponse<byte[]>>>mapToObj(i -> () -> {
                    HttpResponse<byte[]> reply = send(i % 2, request.apply(i));
                    onReply.accept(reply, i);
                    return reply;
                })
                .toList();
        ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);
        try {
            for (Future<HttpResponse<byte[]>> reply : clients.invokeAll(requests)) {
                if (!expected.contains(reply.get().statusCode())) {
                    throw new IllegalStateException("Unexpected reply " + reply.get() + ": "
                            + new String(reply.get().body(), UTF_8));
                }
            }
        } finally {
            clients.shutdownNow();
        }
    }

    /** Ends the first JVM as {@code kill -9} does. Its requests then go to the other, also those that it had begun. */
    void killFirst() {
        if (!killed.getAndSet(true)) {
            jvms.get(0).close();
        }
    }

    private HttpResponse<byte[]> send(int jvm, Post request) throws IOException, InterruptedException {
        try {
            return jvms.get(killed.get() ? 1 : jvm).send(request);
        } catch (IOException e) {
            if (jvm == 0 && killed.get()) {
                return send(1, request);
            }
            throw e;
        }
    }

    @Override
    public void close() {
        jvms.forEach(SampleJvm::close);
    }
}
