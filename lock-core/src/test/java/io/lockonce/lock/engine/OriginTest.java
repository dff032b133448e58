package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.internal.request.OwnerIds;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OriginTest extends LocalFixture {

    @ParameterizedTest
    @CsvSource({
        "orders, web-1.example.com, orders, web-1",
        "orders, 10.0.0.7, orders, 10-0-0-7",
        "my app_ü, '', my-app--, unknown",
        "payment-reconciliation-service, web-1, payment-reconciliation-service, web-1"
    })
    void anIdSaysWhereItComesFromAndFitsEveryStore(String application, String host, String name, String machine) {
        String id = new OwnerIds(application, host).next();
        assertThat(id + "12345678").matches("[A-Za-z0-9.-]{1,64}");
        assertThat(LockAdmin.party(id, null, false)).isEqualTo(new LockAdmin.Party(id, name, machine, null, false));
    }

    @ParameterizedTest
    @CsvSource({
        "payments-settlement-worker, payments-settlement-worker-7d9f8b6c5d-x2k4q, payments-settlement-worker",
        "payments-settlement-worker, payments-settlement-worker-eu-1-7d9f8b6c5d-x2k4q, payments-settlement-worker",
        "billing, payments-settlement-worker-7d9f8b6c5d-x2k4q, billin",
        "payment-reconciliation, reconciliation-7d9f8b6c5d-x2x4z, payment-reconcilia",
        "payment-reconciliation-service-eu-west, web-1, payment-reconciliation-service-eu-west"
    })
    void aLongPodNameIsKeptWhole(String application, String pod, String name) {
        OwnerIds ids = new OwnerIds(application, pod);
        String id = ids.next();

        assertThat(LockAdmin.party(id, null, false)).isEqualTo(new LockAdmin.Party(id, name, pod, null, false));
        // This is the form that the first release reads, too.
        assertThat(List.of(id, ids.next(), new OwnerIds(application, pod).next()))
                .doesNotHaveDuplicates()
                .allMatch(each -> each.matches("([A-Za-z0-9-]+\\.){2}[a-z0-9]+\\.[a-z0-9]+"))
                .allMatch(each -> each.length() == id.length() && each.length() <= 64);
    }

    @Test
    void aHostThatNoIdHasRoomForKeepsItsEnd() {
        String pod = "payments-settlement-and-reconciliation-worker-7d9f8b6c5d-x2k4q";
        String id = new OwnerIds("payments", pod).next();

        assertThat(id).hasSizeLessThanOrEqualTo(64);
        assertThat(LockAdmin.party(id, null, false).application()).isEqualTo("payments");
        assertThat(pod).endsWith(LockAdmin.party(id, null, false).host());
        assertThat(LockAdmin.party(id, null, false).host()).endsWith("worker-7d9f8b6c5d-x2k4q");
    }

    @Test
    void aTimeoutNamesTheKeyTheWaitAndTheHolderInAnyJvmAndAtAnyPlaceInLine() {
        LockRequest request = LockRequest.of("k\n").waitTime(Duration.ofMillis(20));
        try (LockEngine billing = LockEngine.builder(store.peer())
                        .origin("billing", "web-2")
                        .build();
                LockHandle held = billing.acquire(request)) {
            CompletableFuture<?> ahead = engine.acquireAsync(request.waitTime(LockRequest.FOREVER));
            for (LockEngine asking : List.of(billing, rival, engine)) {
                assertThatThrownBy(() -> asking.acquireAsync(request).join())
                        .cause()
                        .isInstanceOf(LockTimeoutException.class)
                        .hasMessageContainingAll("\"k\\u000a\"", "20 ms", "held by billing on web-2 (billing.web-2.");
            }
            ahead.cancel(false);
        }
    }
}
