package io.lockonce.tests.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

class MvcTest extends HttpContract {

    @AutoClose
    private static final Server SERVER = Server.start(
            WebApplicationType.SERVLET, Covered.class, Others.class, Carts.class, Exchanges.class, Blocking.class);

    @RestController
    static class Blocking {

        @PostMapping("/api/plain")
        String plain(@RequestBody(required = false) Map<String, Object> body) {
            return unique();
        }

        @PutMapping("/api/plain")
        String delegating() {
            return plain(Map.of());
        }

        @PostMapping("/api/future")
        CompletableFuture<String> future() {
            return CompletableFuture.completedFuture(unique());
        }

        @PostMapping("/optional-future")
        @Idempotent(name = "future", required = false, anonymous = true)
        CompletableFuture<String> optionalFuture() {
            return CompletableFuture.completedFuture(unique());
        }

        @PostMapping("/in-transaction")
        @Idempotent(name = "in-transaction", required = false, anonymous = true, store = "jdbc")
        boolean inTransaction() {
            return TransactionSynchronizationManager.isActualTransactionActive();
        }

        @PostMapping("/new-transaction")
        @Idempotent(name = "new-transaction", required = false, store = "jdbc")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public boolean newTransaction() {
            return TransactionAspectSupport.currentTransactionStatus().isNewTransaction();
        }

        @PostMapping("/steps")
        @Idempotent(name = "steps", required = false, anonymous = true)
        String steps() {
            IdempotentCall call = IdempotentCall.current();
            return call.local("book", Boolean.class, TransactionSynchronizationManager::isActualTransactionActive) + " "
                    + call.outside("charge", String.class, outgoing -> outgoing);
        }

        @PostMapping("/api/charge")
        String charge() {
            return IdempotentCall.current().outside("charge", String.class, outgoing -> outgoing);
        }

        @PostMapping("/submit")
        @Idempotent(name = "keyed", required = false)
        @IdempotentSubmit(name = "submit", anonymous = true, window = "1h")
        String submit() {
            return unique();
        }

        @PostMapping("/api/token")
        @IdempotentToken(name = "token")
        void token() {}
    }

    @Override
    Server server() {
        return SERVER;
    }

    @Test
    void blockingHandlersAndFuturesAreCovered() {
        assertReplayed("POST", "/api/plain");
        assertReplayed("POST", "/api/future");
        assertRunsEachTime("PUT", "/api/plain", key);
    }

    @Test
    void aFuturesKeyCanBeOptional() {
        assertRunsEachTime("POST", "/optional-future");
        assertReplayed("POST", "/optional-future");
    }

    @Test
    void onlyARequestWithAKeyGetsATransaction() {
        assertThat(SERVER.send("POST", "/in-transaction").body()).isEqualTo("false");
        assertThat(SERVER.send("POST", "/in-transaction", key).body()).isEqualTo("true");
    }

    @Test
    void anUnguardedCallKeepsItsOwnNewTransaction() {
        TransactionTemplate outer = new TransactionTemplate(SERVER.context().getBean(PlatformTransactionManager.class));
        Boolean isNew =
                outer.execute(status -> SERVER.context().getBean(Blocking.class).newTransaction());
        assertThat(isNew).isTrue();
    }

    @Test
    void stepsWithoutAKeyRunUnderOneMadeForTheRequest() {
        assertThat(SERVER.send("POST", "/steps").body()).matches("true [0-9a-f]{32}");
        assertRunsEachTime("POST", "/steps");
    }

    @Test
    void theStepsOfAHandlerThatOtherCodeCallsBelongToTheCallAroundIt() {
        IdempotencyTemplate idempotency = SERVER.context().getBean(IdempotencyTemplate.class);
        List<String> outgoingKeys = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> idempotency.execute(IdempotencyRequest.ofKey("outer", key), String.class, () -> {
                        outgoingKeys.add(
                                SERVER.context().getBean(Blocking.class).charge());
                        throw new IllegalStateException("declined");
                    }))
                    .hasMessage("declined");
        }
        assertThat(outgoingKeys).hasSize(2).containsOnly(outgoingKeys.get(0));
    }

    @Test
    void aCoveredRequestThatNoKnownMappingExplainsIsRefused() throws NoSuchMethodException {
        RequestMappingHandlerMapping mappings = SERVER.context().getBean(RequestMappingHandlerMapping.class);
        RequestMappingInfo late = RequestMappingInfo.paths("/api/late")
                .methods(RequestMethod.POST)
                .options(mappings.getBuilderConfiguration())
                .build();
        mappings.registerMapping(
                late, SERVER.context().getBean(Blocking.class), Blocking.class.getDeclaredMethod("plain", Map.class));
        try {
            assertThat(SERVER.send("POST", "/api/late", key).statusCode()).isEqualTo(500);
        } finally {
            mappings.unregisterMapping(late);
        }
    }

    @Test
    void otherAnnotationsApplyWithoutAKey() {
        assertThat(SERVER.send("POST", "/submit").body())
                .hasSize(36)
                .isEqualTo(SERVER.send("POST", "/submit").body());
    }

    @Test
    void theDocumentShowsARequiredKeyAndAToken() {
        assertThat(operation("post", "/api/plain").at("/parameters/0/required").asBoolean())
                .isTrue();
        assertThat(operation("post", "/api/token").path("parameters").findValuesAsString("name"))
                .containsExactly("Idempotency-Token");
    }
}
