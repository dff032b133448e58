package io.lockonce.samples.payments;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.lockonce.samples.payments.ProviderClient.Answer;
import io.lockonce.samples.payments.ProviderClient.Request;
import io.lockonce.samples.payments.ProviderClient.Status;
import io.lockonce.test.server.Loopback;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import tools.jackson.databind.json.JsonMapper;

/** A payment provider, for a JVM of its own. Without support for keys, it charges again on every request. */
final class Provider {

    static final int CROWD = 200;

    record Ledger(List<Receipt> charges, int droppedConnections, int mostAtOnce) {}

    private final boolean takesKeys;
    private final List<Receipt> charges = new ArrayList<>();
    private final Map<String, Answer> byReference = new HashMap<>();
    private final Set<String> seenOrders = ConcurrentHashMap.newKeySet();
    private final AtomicInteger dropped = new AtomicInteger();
    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicInteger mostAtOnce = new AtomicInteger();
    private final CountDownLatch crowd = new CountDownLatch(CROWD);
    private final CountDownLatch lookedUp = new CountDownLatch(1);

    private Provider(boolean takesKeys) {
        this.takesKeys = takesKeys;
    }

    /** Takes a port, and whether to support keys. */
    public static void main(String[] args) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        Provider provider = new Provider(Boolean.parseBoolean(args[1]));
        HttpServer server = HttpServer.create(new InetSocketAddress(Loopback.HOST, Integer.parseInt(args[0])), CROWD);
        server.createContext("/charges", provider::receive);
        server.createContext("/charges/", exchange -> {
            String reference = exchange.getRequestURI().getPath().substring("/charges/".length());
            reply(exchange, provider.find(reference));
            provider.lookedUp.countDown();
        });
        server.createContext("/ledger", exchange -> reply(exchange, provider.ledger()));
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
        System.out.println("Provider is ready");
    }

    private void receive(HttpExchange exchange) throws IOException {
        Request request =
                JsonMapper.shared().readValue(exchange.getRequestBody().readAllBytes(), Request.class);
        Headers headers = exchange.getRequestHeaders();
        mostAtOnce.accumulateAndGet(inside.incrementAndGet(), Math::max);
        try (exchange) {
            switch (seenOrders.add(request.order()) ? TestCard.valueOf(request.card()) : TestCard.GOOD) {
                case GOOD, DECLINED -> reply(exchange, charge(request, headers));
                case REPLY_LOST, DECLINED_AND_REPLY_LOST -> {
                    charge(request, headers);
                    drop(exchange);
                }
                case REQUEST_LOST -> drop(exchange);
                case STILL_ON_ITS_WAY -> {
                    drop(exchange);
                    Thread.sleep(1_000);
                    charge(request, headers);
                }
                case OVERTAKEN_BY_LOOK_UP -> {
                    drop(exchange);
                    lookedUp.await(1, TimeUnit.MINUTES);
                    charge(request, headers);
                }
                case SLOW -> {
                    crowd.countDown();
                    Thread.sleep(2_000);
                    crowd.await(1, TimeUnit.MINUTES);
                    reply(exchange, charge(request, headers));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            inside.decrementAndGet();
        }
    }

    private synchronized Answer charge(Request request, Headers headers) {
        String reference = Objects.requireNonNull(headers.getFirst(takesKeys ? "Idempotency-Key" : "Reference"));
        if (takesKeys && byReference.containsKey(reference)) {
            return find(reference);
        }
        Instant now = Instant.now();
        if (!takesKeys && now.isAfter(Instant.parse(headers.getFirst("Deadline")))) {
            return new Answer(Status.NONE, "", now);
        }
        Answer answer = TestCard.valueOf(request.card()).isDeclined()
                ? new Answer(Status.DECLINED, "", now)
                : new Answer(Status.CHARGED, "ch_" + charges.size(), now);
        if (answer.status() == Status.CHARGED) {
            charges.add(new Receipt(request.order(), answer.charge(), request.cents()));
        }
        byReference.put(reference, answer);
        return answer;
    }

    private synchronized Answer find(String reference) {
        return byReference.getOrDefault(reference, new Answer(Status.NONE, "", Instant.now()));
    }

    private synchronized Ledger ledger() {
        return new Ledger(List.copyOf(charges), dropped.get(), mostAtOnce.get());
    }

    private void drop(HttpExchange exchange) {
        dropped.incrementAndGet();
        exchange.close();
    }

    private static void reply(HttpExchange exchange, Object body) throws IOException {
        byte[] json = JsonMapper.shared().writeValueAsBytes(body);
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.sendResponseHeaders(200, json.length);
        exchange.getResponseBody().write(json);
        exchange.close();
    }
}
