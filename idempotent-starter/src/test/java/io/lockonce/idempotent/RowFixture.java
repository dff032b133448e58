package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** What the tests on the application's own tables share. */
abstract class RowFixture extends StoreFixture {
    boolean isMySql() {
        return settings(port -> port).get(0).matches(".*jdbc:(mysql|mariadb):.*");
    }

    boolean isPostgres() {
        return settings(port -> port).get(0).contains("jdbc:postgresql:");
    }

    /** Runs the task on eight threads, half of them in each instance. */
    <T> List<T> atOnce(BiFunction<RunningApplication, Integer, T> task) {
        CyclicBarrier start = new CyclicBarrier(8);
        return IntStream.range(0, 8)
                .mapToObj(i -> inBackground(() -> {
                    assertThatCode(start::await).doesNotThrowAnyException();
                    return task.apply(i % 2 == 0 ? first : second, i);
                }))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }
}
