package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.spring.DistributedLock;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.security.Principal;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.annotation.AliasFor;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class AnnotationTest {

    record Request(String orderNo, int amount, Instant sentAt) {}

    record Reply(int code, String id) {}

    @Retention(RetentionPolicy.RUNTIME)
    @Idempotent(name = "composed")
    @interface Once {
        @AliasFor(annotation = Idempotent.class, attribute = "key")
        String value();
    }

    abstract static class Generic<T> {
        @Idempotent(name = "generic", key = "#key")
        List<? extends T> all(String key, Supplier<T> work) {
            return List.of(work.get());
        }
    }

    static class Service extends Generic<Reply> {

        @Idempotent(name = "${spring.application.name}-order", key = "#request.orderNo", retention = "Forever")
        String whole(Request request, Principal infrastructure, Callable<String> work) throws Exception {
            return work.call();
        }

        @Idempotent(
                name = "narrow",
                key = "#request.orderNo",
                payload = "#request.amount",
                failureWhen = "#result.code != 0")
        @Transactional(isolation = Isolation.SERIALIZABLE)
        Reply narrow(Request request, Supplier<Reply> work) {
            return work.get();
        }

        @Once("#key")
        @Transactional(noRollbackFor = IOException.class)
        String own(String key, Callable<String> work) throws Exception {
            return work.call();
        }

        @Idempotent(name = "leased", key = "#key", transactional = false)
        @Transactional(noRollbackFor = IOException.class)
        String leased(String key, Callable<String> work) throws Exception {
            return work.call();
        }

        @Idempotent(name = "nothing", key = "#key")
        void nothing(String key, Runnable work) {
            work.run();
        }

        @IdempotentToken(name = "stacked", token = "#token")
        @Idempotent(name = "stacked", key = "#key", payload = "0")
        String stacked(String key, String token, Supplier<String> work) {
            return work.get();
        }

        @IdempotentSubmit(name = "comment", window = "500ms")
        String comment(String text, Supplier<String> work) {
            return work.get();
        }

        @DistributedLock(key = "#key")
        @Idempotent(name = "locked", key = "#key")
        boolean locked(String key) {
            return LockHandle.current().isHeld() && TransactionSynchronizationManager.isActualTransactionActive();
        }
    }

    @AutoClose
    private static final RunningApplication APP = new RunningApplication(List.of(), Service.class);

    private final Service service = APP.context.getBean(Service.class);
    private final String key = UUID.randomUUID().toString();

    private String act() {
        return APP.act(key);
    }

    /** Calls one of the two methods that have a transaction of their own. */
    private String transactional(boolean leased, Callable<String> work) throws Exception {
        return leased ? service.leased(key, work) : service.own(key, work);
    }

    @Test
    void everyArgumentButInfrastructureIsThePayloadAndTheTemplateSharesTheRecord() throws Exception {
        Request request = new Request(key, 5, null);
        String result = service.whole(request, () -> "ann", this::act);

        assertThat(service.whole(request, () -> "other object", this::act)).isEqualTo(result);
        assertThatThrownBy(() -> service.whole(new Request(key, 6, null), null, this::act))
                .isInstanceOf(IdempotencyConflictException.class);
        assertThat(APP.template.lookUp(IdempotencyRequest.ofKey("shop-order", key)))
                .isEqualTo(KeyState.COMPLETED);
    }

    @Test
    void payloadNarrowsTheComparisonAndAReturnedFailureRollsBack() {
        service.narrow(new Request(key, 5, Instant.MIN), () -> new Reply(1, act()));
        Reply reply = service.narrow(new Request(key, 5, Instant.EPOCH), () -> new Reply(0, act()));

        assertThat(service.narrow(new Request(key, 5, Instant.MAX), () -> new Reply(0, act())))
                .isEqualTo(reply);
        assertThat(APP.effects(key)).isOne();
    }

    @Test
    void theMethodsOwnIsolationIsUsed() {
        Reply reply = service.narrow(
                new Request(key, 5, null),
                () -> new Reply(
                        0,
                        APP.jdbc.execute((Connection connection) -> "level " + connection.getTransactionIsolation())));

        assertThat(reply.id()).isEqualTo("level " + Connection.TRANSACTION_SERIALIZABLE);
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = {"", " "})
    void aMissingKeyIsAnError(String missing) {
        assertThatThrownBy(() -> service.nothing(missing, this::act)).isInstanceOf(IdempotencyKeyException.class);
        assertThatThrownBy(() -> IdempotencyRequest.ofKey("name", missing)).isInstanceOf(IdempotencyKeyException.class);
        assertThat(APP.effects(key)).isZero();
    }

    @Test
    void voidAndInheritedGenericResultsReplay() {
        service.nothing(key, this::act);
        service.nothing(key, this::act);
        List<? extends Reply> replies = service.all(key, () -> new Reply(0, act()));

        assertThat(service.all(key, () -> new Reply(0, act()))).isEqualTo(replies);
        assertThat(APP.effects(key)).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anExceptionThatTheMethodCommitsIsNotRunAgain(boolean leased) {
        assertThatThrownBy(() -> transactional(leased, () -> {
                    throw new IllegalStateException(act());
                }))
                .isExactlyInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> transactional(leased, () -> {
                    throw new IOException(act());
                }))
                .isExactlyInstanceOf(IOException.class);

        assertThatThrownBy(() -> transactional(leased, this::act))
                .isInstanceOf(IdempotencyResultUnavailableException.class)
                .hasMessageContaining("committed in spite of its IOException");
        assertThat(APP.effects(key)).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRollbackIsAFailureAndIsSilentOnlyIfTheMethodAskedForIt(boolean leased) throws Exception {
        assertThat(transactional(leased, () -> {
                    act();
                    TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
                    return "sorry";
                }))
                .isEqualTo("sorry");
        assertThatThrownBy(() -> transactional(leased, () -> {
                    APP.transaction().executeWithoutResult(TransactionStatus::setRollbackOnly);
                    return act();
                }))
                .isInstanceOf(UnexpectedRollbackException.class);

        assertThat(transactional(leased, this::act)).isEqualTo(transactional(leased, this::act));
        assertThat(APP.effects(key)).isOne();
    }

    @Test
    void theKeyIsOutermostWhereAnnotationsAreStacked() {
        String token = APP.template.issueToken("stacked");
        String result = service.stacked(key, token, this::act);

        assertThat(service.stacked(key, "never issued", this::act)).isEqualTo(result);
        assertThatThrownBy(() -> service.stacked(key + "2", "never issued", this::act))
                .isInstanceOf(IdempotencyKeyException.class);
        assertThatThrownBy(() -> service.stacked(key + "2", token, this::act))
                .isInstanceOf(IdempotencyConflictException.class);
    }

    @Test
    void theSamePayloadIsADuplicateOnlyWithinItsWindow() {
        String result = service.comment(key, this::act);

        assertThat(service.comment(key, this::act)).isEqualTo(result);
        assertThat(service.comment(key + "!", this::act)).isNotEqualTo(result);
        StoreFixture.eventually().until(() -> !service.comment(key, this::act).equals(result));
    }

    @Test
    void itWorksUnderALock() {
        assertThat(service.locked(key)).isTrue();
    }
}
