package io.lockonce.samples.payments;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import tools.jackson.databind.json.JsonMapper;

/**
 * Clients that retry until they have an answer. Each then asks once more, as if that answer had been lost. An impatient
 * one leaves for good when it hears that its payment is not finished.
 */
final class Buyers implements AutoCloseable {

    private static final int DECLINED = 402;

    private final Deployment shop;
    private final ExecutorService threads = Executors.newFixedThreadPool(48);
    private final Map<Order, Future<List<Receipt>>> answers = new LinkedHashMap<>();
    private final Set<Order> abandoned = ConcurrentHashMap.newKeySet();
    private final AtomicInteger retries = new AtomicInteger();

    Buyers(Deployment shop) {
        this.shop = shop;
    }

    void send(Order order, boolean impatient) {
        answers.put(order, threads.submit(() -> {
            List<Receipt> receipts = new ArrayList<>();
            for (int i = 0; i < 2; i++) {
                HttpResponse<String> answer = payUntilAnswered(order, impatient);
                if (isUnfinished(answer)) {
                    abandoned.add(order);
                    break;
                }
                if (answer.statusCode() != DECLINED) {
                    receipts.add(JsonMapper.shared().readValue(answer.body(), Receipt.class));
                }
            }
            return receipts;
        }));
    }

    /** Waits for all answers. An order has two receipts, or none if it was declined or abandoned. */
    Map<Order, List<Receipt>> receipts() throws Exception {
        Map<Order, List<Receipt>> receipts = new LinkedHashMap<>();
        for (Map.Entry<Order, Future<List<Receipt>>> answer : answers.entrySet()) {
            receipts.put(answer.getKey(), answer.getValue().get(2, TimeUnit.MINUTES));
        }
        return receipts;
    }

    Set<Order> abandoned() {
        return abandoned;
    }

    int retries() {
        return retries.get();
    }

    private HttpResponse<String> payUntilAnswered(Order order, boolean impatient) throws InterruptedException {
        while (true) {
            try {
                HttpResponse<String> answer = shop.pay(order);
                int status = answer.statusCode();
                if (status == 200 || status == DECLINED || (impatient && isUnfinished(answer))) {
                    return answer;
                }
                if (status != 409 && status < 500) {
                    throw new IllegalStateException(order + " got " + status + ": " + answer.body());
                }
            } catch (IOException applicationIsDown) {
                // The next JVM takes the same port.
            }
            retries.incrementAndGet();
            Thread.sleep(400);
        }
    }

    private static boolean isUnfinished(HttpResponse<String> answer) {
        return answer.body().contains("The payment is not finished");
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
