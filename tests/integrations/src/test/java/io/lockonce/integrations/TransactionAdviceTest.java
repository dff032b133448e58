package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.Idempotent;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.MatchAlwaysTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** However an application declares its transaction advice, an idempotent method behaves as at the defaults. */
class TransactionAdviceTest {

    private static final Map<Advice, App> APPS = new ConcurrentHashMap<>();

    private final String key = Runs.newKey();

    enum Advice {
        DEFAULT(Defaults.class),
        SECOND_INTERCEPTOR(SecondInterceptor.class),
        SECOND_INTERCEPTOR_WITH_ADVISOR(SecondAdvisor.class),
        ORDER_ZERO(OrderZero.class);

        private final Class<?> configuration;

        Advice(Class<?> configuration) {
            this.configuration = configuration;
        }

        App app() {
            return APPS.computeIfAbsent(
                    this,
                    any -> App.of(configuration, Security.class, Payments.class)
                            .kafkaWithoutBroker()
                            .set("spring.kafka.listener.ack-mode=manual_immediate")
                            .start());
        }

        Payments payments() {
            return app().bean(Payments.class);
        }
    }

    static class Defaults {}

    static class SecondInterceptor {
        @Bean
        static TransactionInterceptor txAdvice(TransactionManager manager) {
            return new TransactionInterceptor(manager, new MatchAlwaysTransactionAttributeSource());
        }
    }

    /** Gives methods a transaction by their names, as applications from before the annotation do. */
    @Import(SecondInterceptor.class)
    static class SecondAdvisor {
        @Bean
        static Advisor txAdvisor(TransactionInterceptor txAdvice) {
            NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(txAdvice);
            advisor.setClassFilter(Payments.class::isAssignableFrom);
            advisor.setMappedName("pay*");
            return advisor;
        }
    }

    @EnableTransactionManagement(order = 0, proxyTargetClass = true)
    static class OrderZero {}

    @EnableMethodSecurity
    static class Security {}

    static class Payments {
        @Autowired
        private Effects effects;

        @Autowired
        private JdbcTemplate jdbc;

        @Transactional
        @Idempotent(name = "pay", key = "#key", failureWhen = "#result == 'declined'")
        public String pay(String key) {
            return declineOnce(key);
        }

        @Transactional
        @Idempotent(name = "pay-leased", key = "#key", failureWhen = "#result == 'declined'", transactional = false)
        public String payLeased(String key) {
            return declineOnce(key);
        }

        @Idempotent(name = "pay-by-name", key = "#key", failureWhen = "#result == 'declined'", transactional = false)
        public String payWithoutAnnotation(String key) {
            return declineOnce(key);
        }

        @Transactional(isolation = Isolation.SERIALIZABLE)
        @Idempotent(name = "audit", key = "#key")
        public int audit(String key) {
            return jdbc.execute((ConnectionCallback<Integer>) Connection::getTransactionIsolation);
        }

        @KafkaListener(topics = "payments")
        @Transactional
        @Idempotent(name = "pay-on-message", key = "#key")
        public void payOnMessage(String key, Acknowledgment offset) {
            effects.add(key);
            offset.acknowledge();
        }

        @PreAuthorize("hasAuthority('CASHIER')")
        @Transactional
        @Idempotent(name = "refund", key = "#key", failureWhen = "#result == 'declined'")
        public String refund(String key) {
            return declineOnce(key);
        }

        private String declineOnce(String key) {
            effects.add(key);
            return Runs.next(key) == 1 ? "declined" : "paid";
        }
    }

    static class CheckedAfterwards {
        @PostAuthorize("returnObject == authentication.name")
        @Transactional
        @Idempotent(name = "rename", key = "#key")
        public String rename(String key) {
            return "ann";
        }
    }

    @AfterAll
    static void stop() {
        APPS.values().forEach(App::close);
    }

    @AfterEach
    void logOut() {
        SecurityContextHolder.clearContext();
    }

    @ParameterizedTest
    @EnumSource
    void aReturnedFailureRollsBackSoThatItsRetryLeavesOneRow(Advice advice) {
        assertOneRowAfterRetry(advice, advice.payments()::pay);
    }

    @ParameterizedTest
    @EnumSource
    void aReturnedFailureUnderALeaseRollsBackToo(Advice advice) {
        assertOneRowAfterRetry(advice, advice.payments()::payLeased);
    }

    @Test
    void aReturnedFailureRollsBackATransactionThatComesFromTheMethodsName() {
        Advice advice = Advice.SECOND_INTERCEPTOR_WITH_ADVISOR;

        assertOneRowAfterRetry(advice, advice.payments()::payWithoutAnnotation);
    }

    @ParameterizedTest
    @EnumSource
    void theMethodsOwnIsolationIsUsed(Advice advice) {
        assertThat(advice.payments().audit(key)).isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
    }

    @ParameterizedTest
    @EnumSource
    void anOffsetIsAcknowledgedAfterTheDatabaseHasCommitted(Advice advice) {
        List<Integer> rowsAtEachAcknowledgement = new ArrayList<>();
        Acknowledgment offset =
                () -> rowsAtEachAcknowledgement.add(advice.app().effects().committed(key));

        advice.payments().payOnMessage(key, offset);
        advice.payments().payOnMessage(key, offset);

        assertThat(rowsAtEachAcknowledgement).containsExactly(1, 1);
    }

    @ParameterizedTest
    @EnumSource(names = {"DEFAULT", "ORDER_ZERO"})
    void methodSecurityRunsBeforeAReplay(Advice advice) {
        logInAnnAs("CASHIER");
        assertOneRowAfterRetry(advice, advice.payments()::refund);

        logInAnnAs("VISITOR");

        assertThatThrownBy(() -> advice.payments().refund(key)).isInstanceOf(AccessDeniedException.class);
    }

    @Test
    void aCheckThatWasOrderedInsideTheTransactionFailsStartUp() {
        assertThat(Causes.ofRefusal(App.of(OrderZero.class, Security.class, CheckedAfterwards.class)))
                .contains("rename", "PostAuthorize");
    }

    private void assertOneRowAfterRetry(Advice advice, UnaryOperator<String> method) {
        assertThat(Stream.of(key, key, key).map(method)).containsExactly("declined", "paid", "paid");
        assertThat(advice.app().effects().count(key)).isOne();
    }

    private static void logInAnnAs(String authority) {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", "", authority));
    }
}
