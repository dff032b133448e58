package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What holds on every store, however the record is written. */
abstract class StoreContract extends StoreFixture {

    record Receipt<T>(T item, BigDecimal amount, OffsetDateTime at) {}

    record Item(String sku) {}

    @Test
    void concurrentDuplicatesRunOnceAndAllGetThatResult() {
        for (int round = 0; round < 10; round++) {
            newKey();
            List<CompletableFuture<String>> calls = IntStream.range(0, 12)
                    .mapToObj(i -> inBackground(() -> run(i % 2 == 0 ? first : second)))
                    .toList();

            assertThat(calls.stream().map(CompletableFuture::join).distinct()).hasSize(1);
            assertThat(first.effects(key)).isOne();
        }
    }

    @Test
    void aDuplicateGetsTheResultAsItsDeclaredType() {
        var receipts = List.of(new Receipt<>(
                new Item("订单 😀\0\n\n'"),
                new BigDecimal("10.50"),
                OffsetDateTime.parse("2030-01-02T03:04:05.000000006+08:00")));
        assertReplays(receipts, new ParameterizedTypeReference<List<Receipt<Item>>>() {});
        assertReplays(null, new ParameterizedTypeReference<Item>() {});
        assertReplays(null, new ParameterizedTypeReference<Void>() {});
        assertReplays(Optional.of(Long.MAX_VALUE), new ParameterizedTypeReference<Optional<Long>>() {});
        assertReplays(
                ResponseEntity.created(URI.create("/orders/1")).body(new Item("a")),
                new ParameterizedTypeReference<ResponseEntity<Item>>() {});
    }

    private <T> void assertReplays(T result, ParameterizedTypeReference<T> type) {
        newKey();
        first.template.execute(request(), type, () -> result);
        T replayed = second.template.execute(request(), type, () -> {
            throw new AssertionError("ran again");
        });
        assertThat(replayed).isEqualTo(result);
    }

    @Test
    void aDuplicateWaitsForTheRunningCallAndOneThatGivesUpLeavesItAlone() {
        Held held = hold(first, request());
        for (RunningApplication instance : List.of(first, second)) {
            assertThatThrownBy(() -> run(instance, request().waitTime(Duration.ofMillis(50))))
                    .isInstanceOf(IdempotencyInProgressException.class);
        }
        CompletableFuture<String> duplicate = waiting(() -> run(second));

        assertThat(held.finish()).isEqualTo(duplicate.join());
        assertThat(first.effects(key)).isZero();
    }

    @Test
    void aStormOfDuplicatesKeepsOnlyAFewThreadsWaiting() {
        assertOnlySomeWait(40, 16, () -> run(first, request().waitTime(Duration.ofMinutes(5))));
    }

    @Test
    void aStormOfDuplicatesWithOpenSessionsKeepsOnlyAFewConnections() {
        assertOnlySomeWait(8, 3, () -> {
            TransactionSynchronizationManager.bindResource("factory", "session");
            try {
                return run(first, request().waitTime(Duration.ofMinutes(5)));
            } finally {
                TransactionSynchronizationManager.unbindResource("factory");
            }
        });
    }

    void assertOnlySomeWait(int duplicates, int waiters, Supplier<String> duplicate) {
        Held held = hold(first, request());
        List<CompletableFuture<String>> storm = Stream.generate(() -> inBackground(duplicate)
                        .exceptionally(refusal -> refusal.getCause().getClass().getSimpleName()))
                .limit(duplicates)
                .toList();
        eventually()
                .until(() -> storm.stream().filter(CompletableFuture::isDone).count() >= duplicates - waiters);
        assertThatThrownBy(duplicate::get).isInstanceOf(IdempotencyInProgressException.class);

        held.finish();

        assertThat(storm.stream().map(CompletableFuture::join))
                .filteredOn(answer -> !answer.equals("IdempotencyInProgressException"))
                .hasSize(waiters)
                .containsOnly("held");
    }

    @Test
    void whenTheFirstCallFailsExactlyOneWaitingDuplicateRuns() {
        Held held = hold(first, request());
        CompletableFuture<String> here = waiting(() -> run(first));
        CompletableFuture<String> there = waiting(() -> run(second));

        held.fail();

        assertThat(here.join()).isEqualTo(there.join());
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void everyKindOfFailureCanBeRetried() {
        assertThatThrownBy(() -> first.template.execute(request(), Object.class, () -> {
                    throw new IOException("checked");
                }))
                .isExactlyInstanceOf(IOException.class);
        for (Object failure :
                List.of(ResponseEntity.status(503).build(), "declined", ResponseEntity.ok("declined"), 13)) {
            IdempotencyRequest request = request().failureWhen(result -> result.equals(13));
            assertThat(first.template.execute(request, Object.class, () -> failure))
                    .isSameAs(failure);
        }

        assertThat(run(second)).isEqualTo(run(first));
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aCallWhoseCallerRollsBackRunsAgain() {
        first.transaction().executeWithoutResult(transaction -> {
            assertThat(run(first)).isEqualTo(run(first));
            transaction.setRollbackOnly();
        });

        run(second);

        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aCallThatIsRolledBackToASavepointRunsAgain() {
        TransactionTemplate nested = first.transaction();
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
        IdempotencyRequest earlier = with(IdempotencyRequest.ofKey("earlier", key));
        first.transaction().executeWithoutResult(outer -> {
            run(first, earlier);
            nested.executeWithoutResult(inner -> {
                run(first);
                inner.setRollbackOnly();
            });
        });

        assertThat(second.template.lookUp(earlier)).isEqualTo(KeyState.COMPLETED);
        assertThat(second.template.lookUp(request())).isEqualTo(KeyState.ABSENT);
    }

    @Test
    void aDuplicateWaitsUntilTheCallersTransactionHasCommitted() {
        AtomicReference<CompletableFuture<String>> duplicate = new AtomicReference<>();

        String result = first.transaction().execute(transaction -> {
            String own = run(first);
            duplicate.set(waiting(() -> run(first)));
            assertThat(run(first)).isEqualTo(own);
            return own;
        });

        assertThat(duplicate.get().join()).isEqualTo(result);
    }

    @Test
    void anotherPayloadIsAConflictButAnotherOrderOfItsPartsIsNot() {
        String result = run(first, request().payload(new TreeMap<>(Map.of("a", 1, "b", new TreeSet<>(Set.of(1, 2))))));
        Map<String, Object> reordered = new LinkedHashMap<>();
        reordered.put("b", new TreeSet<>(Set.of(1, 2)).descendingSet());
        reordered.put("a", 1);

        assertThat(run(second, request().payload(reordered))).isEqualTo(result);
        for (Map.Entry<String, Object> change :
                List.of(new AbstractMap.SimpleEntry<String, Object>("note", null), Map.<String, Object>entry("a", 2))) {
            Map<String, Object> changed = new HashMap<>(reordered);
            changed.put(change.getKey(), change.getValue());
            assertThatThrownBy(() -> run(second, request().payload(changed)))
                    .isInstanceOf(IdempotencyConflictException.class);
        }
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void keysAndNamesThatLookAlikeAreDifferent() {
        List<IdempotencyRequest> requests = new ArrayList<>(List.of(
                IdempotencyRequest.ofKey(key, "b:c"),
                IdempotencyRequest.ofKey(key + ":b", "c"),
                IdempotencyRequest.ofKey(key, "abc").consumerGroup("billing")));
        Stream.of("abc", "ABC", "abc ", "ábc", "a\0", "😀", "😁", "x".repeat(1024), "x".repeat(1023) + "y")
                .forEach(text -> requests.add(IdempotencyRequest.ofKey(key, text)));

        requests.forEach(request -> assertThat(run(first, with(request))).isEqualTo(run(second, with(request))));

        assertThat(first.effects(key)).isEqualTo(requests.size());
    }

    @Test
    void nobodyGetsAnotherUsersOrTenantsResult() {
        for (IdempotencyRequest scoped :
                List.of(IdempotencyRequest.ofClientKey("pay", key), IdempotencyRequest.ofSubmit("pay", key))) {
            String anns = run(first, with(scoped));
            assertThat(run(first, with(scoped).caller(new Caller(null, "bob")))).isNotEqualTo(anns);
            assertThat(run(second, with(scoped))).isEqualTo(anns);
            assertThatThrownBy(() -> run(first, with(scoped).caller(Caller.UNKNOWN)))
                    .isInstanceOf(IdempotencyCallerException.class)
                    .hasMessageContaining("declare a CallerResolver");
            assertThat(run(first, with(scoped).caller(Caller.UNKNOWN).anonymous(true)))
                    .isNotEqualTo(anns);
        }
        String anns = run(first);
        for (Caller other : List.of(new Caller(null, "bob"), Caller.UNKNOWN)) {
            assertThatThrownBy(() -> run(second, request().caller(other)))
                    .isInstanceOf(IdempotencyConflictException.class);
        }
        assertThat(run(second, request().caller(new Caller("other tenant", "ann"))))
                .isNotEqualTo(anns);
    }

    @Test
    void aCallWhoseResultCannotBeStoredOrReadStillCountsAsCompleted() {
        List<Object> cycle = new ArrayList<>();
        cycle.add(cycle);
        for (Object result : List.of(cycle, "x".repeat(1024 * 1024), "not a number")) {
            newKey();
            assertThat(first.template.execute(request(), Object.class, () -> result) == result)
                    .isTrue();
            assertThatThrownBy(() -> second.template.execute(request(), Integer.class, () -> 1))
                    .isInstanceOf(IdempotencyResultUnavailableException.class);
        }
    }

    @Test
    void aResultOfAlmostAMegabyteIsReplayed() {
        assertReplays("é".repeat(500_000), new ParameterizedTypeReference<String>() {});
    }

    @Test
    void aKeyRunsAgainOnceAfterItsRetention() {
        run(first, request().retention(Duration.ofMillis(100)));
        eventually().until(() -> second.template.lookUp(request()) == KeyState.ABSENT);

        IdempotencyRequest forEver = request().payload("other").retention(IdempotencyRequest.FOREVER);
        CompletableFuture<String> there = inBackground(() -> run(second, forEver));

        assertThat(run(first, forEver)).isEqualTo(there.join());
        assertThat(first.effects(key)).isEqualTo(2);
    }

    @Test
    void theRetentionCountsFromTheEndOfTheCall() throws Exception {
        IdempotencyRequest request = request().retention(Duration.ofSeconds(1));
        Held held = hold(first, request);
        assertThatThrownBy(() -> run(second, request.waitTime(Duration.ofMillis(1_100))))
                .isInstanceOf(IdempotencyInProgressException.class);

        assertThat(held.finish()).isEqualTo(run(second, request));
    }

    @Test
    void aKeyCanBeLookedUpAndForgotten() {
        assertThat(first.template.lookUp(request())).isEqualTo(KeyState.ABSENT);
        String result = run(first);
        assertThat(second.template.lookUp(request())).isEqualTo(KeyState.COMPLETED);

        assertThat(second.template.forget(request())).isTrue();

        assertThat(second.template.forget(request())).isFalse();
        assertThat(run(first)).isNotEqualTo(result);
    }

    @Test
    void aTokenRunsOnceAndSurvivesAFailedUse() {
        IdempotencyRequest use = with(IdempotencyRequest.ofToken("checkout", first.template.issueToken("checkout")))
                .retention(Duration.ofMillis(100));
        hold(second, use).fail();

        String result = run(second, use);

        // Its use is remembered for as long as the token lives, whatever the retention.
        eventually().during(Duration.ofMillis(300)).until(() -> run(first, use).equals(result));
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aTokenOfAnotherOperationOrUserIsRefusedAndStaysValid() {
        String token = first.template.issueToken("checkout");
        for (IdempotencyRequest wrong : List.of(
                IdempotencyRequest.ofToken("refund", token),
                IdempotencyRequest.ofToken("checkout", token).caller(new Caller(null, "bob")),
                IdempotencyRequest.ofToken("checkout", "A".repeat(43)),
                IdempotencyRequest.ofToken("checkout", "lockonce:{42}:lock:order:42"))) {
            assertThatThrownBy(() -> run(second, with(wrong))).isInstanceOf(IdempotencyKeyException.class);
        }

        run(second, with(IdempotencyRequest.ofToken("checkout", token)));

        assertThat(first.effects(key)).isOne();
    }

    @Test
    void anExpiredTokenIsRefusedButOneThatWasUsedStillReplays() {
        try (RunningApplication brief = start(port -> port, "lockonce.idempotent.token.time-to-live=1s")) {
            IdempotencyRequest used =
                    with(IdempotencyRequest.ofToken("checkout", brief.template.issueToken("checkout")));
            String result = run(brief, used);
            IdempotencyRequest unused =
                    with(IdempotencyRequest.ofToken("checkout", brief.template.issueToken("checkout")));

            eventually()
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> brief.template.execute(unused, String.class, () -> "declined"))
                            .isInstanceOf(IdempotencyKeyException.class));

            assertThat(run(brief, used)).isEqualTo(result);
        }
    }

    @Test
    void aCallFromInsideItselfFailsAtOnce() {
        assertThatThrownBy(() -> first.template.execute(request(), String.class, () -> run(first)))
                .hasMessageContaining("inside itself");
    }

    @Test
    void workThatEndsInterruptedIsRecorded() {
        first.template.execute(request(), String.class, () -> {
            Thread.currentThread().interrupt();
            return "done";
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(run(second)).isEqualTo("done");
    }

    @Test
    void aFailureThatTheCallerIgnoresCannotCommitItsWrites() {
        assertThatThrownBy(() -> first.transaction()
                        .executeWithoutResult(transaction -> first.template.execute(request(), String.class, () -> {
                            first.act(key);
                            return "declined";
                        })))
                .hasMessageContaining("rolled back");

        run(first);
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aFailureBehindASavepointLeavesTheCallerFreeToCommit() {
        TransactionTemplate nested = first.transaction();
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

        first.transaction().executeWithoutResult(outer -> {
            first.act(key);
            nested.executeWithoutResult(inner -> {
                first.template.execute(request(), String.class, () -> "declined");
                inner.setRollbackOnly();
            });
        });

        assertThat(first.effects(key)).isOne();
    }
}
