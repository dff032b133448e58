package io.lockonce.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BatchesTest {

    private final List<Integer> sizes = new ArrayList<>();
    private final CompletableFuture<List<Object>> reply = new CompletableFuture<>();
    private final Batches<Integer> batches = new Batches<>(calls -> {
        sizes.add(calls.size());
        return List.of(reply);
    });

    @Test
    void onlyTheLastFewOfACrowdWaitForAReply() {
        IntStream.range(0, 45).forEach(batches::add);
        assertThat(sizes).containsExactly(1, 1, 1, 1, 1, 1, 1, 1, 16, 16);

        reply.complete(List.of());

        assertThat(sizes).endsWith(16, 5);
    }
}
