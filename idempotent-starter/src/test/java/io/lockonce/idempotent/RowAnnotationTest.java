package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.StartUpTest.Refused;
import io.lockonce.support.SetupException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Transactional;

/** {@link IdempotentTransition} and {@link IdempotentVersion}: what they add to the template, and what they refuse. */
class RowAnnotationTest {
    private static final List<String> DATABASE = List.of("spring.datasource.url=jdbc:h2:mem:rows;DB_CLOSE_DELAY=-1");
    private static final AtomicLong IDS = new AtomicLong();

    @AutoClose
    private static final RunningApplication APP = start(Orders.class);

    private final Orders orders = APP.context.getBean(Orders.class);
    private final long id = IDS.incrementAndGet();

    private static RunningApplication start(Class<?> bean) {
        new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:mem:rows;DB_CLOSE_DELAY=-1", "sa", ""))
                .execute("CREATE TABLE IF NOT EXISTS orders (id BIGINT PRIMARY KEY, tenant VARCHAR(9) DEFAULT 'a',"
                        + " status VARCHAR(20) DEFAULT 'CREATED', version INT DEFAULT 0);"
                        + " CREATE TABLE IF NOT EXISTS heap (id INT, version INT)");
        return new RunningApplication(DATABASE, Definitions.class, bean);
    }

    static class Definitions {
        @Bean
        StateMachine<Status> order() {
            return Status.machine("public.orders").build();
        }

        @Bean
        StateMachine<String> cyclic() {
            return StateMachine.builder("cyclic", String.class)
                    .table("orders")
                    .startsAt("CREATED")
                    .allow("CREATED", "HELD")
                    .allow("HELD", "CREATED")
                    .build();
        }
    }

    static class Orders {
        @IdempotentTransition(
                machine = "order",
                id = "#id",
                to = "paid",
                where = "tenant = #tenant",
                onSkip = "'success'")
        String pay(long id, String tenant) {
            return "paid";
        }

        @IdempotentTransition(
                machine = "order",
                id = "#id",
                to = "#to",
                onSkip = "#onSkip",
                failureWhen = "#result < 0")
        long move(Long id, String to, long result, Object onSkip) {
            return result;
        }

        @Transactional(noRollbackFor = Exception.class)
        @Idempotent(name = "event", key = "#event", payload = "#id")
        @IdempotentTransition(machine = "order", id = "#id", to = "SHIPPED")
        public void ship(String event, long id, boolean fail) throws IOException {
            APP.act(event);
            if (fail) {
                throw new IOException("the carrier is down");
            }
        }

        @Idempotent(name = "toggle", key = "#event")
        @IdempotentTransition(machine = "cyclic", id = "#id", to = "#to")
        void toggle(String event, long id, String to) {}

        @IdempotentVersion(table = "orders", id = "#id", expected = "#version")
        String edit(long id, Integer version) {
            return "edited";
        }

        @IdempotentVersion(table = "orders", id = "#id", newer = "#version", onSkip = "null")
        @IdempotentTransition(machine = "order", id = "#id", to = "#to", onSkip = "'same'")
        String sync(long id, int version, Status to) {
            return "moved";
        }
    }

    @BeforeEach
    void createOrder() {
        APP.jdbc.update("INSERT INTO orders (id) VALUES (?)", id);
    }

    private String row() {
        return APP.jdbc.queryForObject("SELECT status || ' ' || version FROM orders WHERE id = ?", String.class, id);
    }

    @Test
    void aSkippedCallReturnsWhatTheUserChose() {
        assertThatThrownBy(() -> orders.pay(id, "b")).isInstanceOf(MissingRowException.class);

        assertThat(List.of(orders.pay(id, "a"), orders.pay(id, "a"))).containsExactly("paid", "success");
        assertThat(orders.move(id, "PAID", 1, 2)).isEqualTo(2);
        assertThatThrownBy(() -> orders.move(id, "PAID", 1, null)).hasMessageContaining("onSkip gave null");
        assertThatThrownBy(() -> orders.move(id, "PAID", 1, "2")).hasMessageContaining("instead of a long");
    }

    @Test
    void badInputAndFailuresChangeNothing() {
        assertThat(orders.move(id, "PAID", -1, 0)).isEqualTo(-1);
        assertThatThrownBy(() -> orders.move(id, "LOST", 1, 0)).hasMessageContaining("no state");
        assertThatThrownBy(() -> orders.move(null, "PAID", 1, 0)).isInstanceOf(IdempotencyKeyException.class);
        assertThatThrownBy(() -> orders.edit(id, null)).hasMessageContaining("no version");

        assertThat(row()).isEqualTo("CREATED 0");
    }

    @Test
    void aKeyIsNotUsedUpByAnEarlyEventWhateverTheRollbackRules() throws IOException {
        assertThatThrownBy(() -> orders.ship("early", id, false)).isInstanceOf(EarlyTransitionException.class);
        orders.pay(id, "a");
        assertThatThrownBy(() -> orders.ship("early", id, true)).isInstanceOf(IOException.class);
        orders.ship("early", id, false);

        assertThat(row()).isEqualTo("SHIPPED 0");
        assertThat(APP.effects("early")).isOne();
    }

    @Test
    void onACycleTheKeyTellsARepeatFromTheNextRound() {
        orders.toggle("hold", id, "HELD");
        orders.toggle("release", id, "CREATED");
        orders.toggle("hold", id, "HELD");
        assertThat(row()).isEqualTo("CREATED 0");

        orders.toggle("hold again", id, "HELD");
        assertThat(row()).isEqualTo("HELD 0");
    }

    @Test
    void aVersionAndATransitionCommitTogether() {
        assertThat(orders.edit(id, 0)).isEqualTo("edited");
        assertThatThrownBy(() -> orders.sync(id, 3, Status.SHIPPED)).isInstanceOf(EarlyTransitionException.class);

        assertThat(Stream.of(2, 2, 5).map(version -> orders.sync(id, version, Status.PAID)))
                .containsExactly("moved", null, "same");
        assertThat(row()).isEqualTo("PAID 5");
    }

    static Stream<Class<?>> mistakes() {
        return Stream.of(RowAnnotationTest.class.getDeclaredClasses())
                .filter(type -> type.isAnnotationPresent(Refused.class));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeFailsStartUp(Class<?> bean) {
        assertThatThrownBy(() -> start(bean).close())
                .isInstanceOf(SetupException.class)
                .hasMessageContaining(bean.getAnnotation(Refused.class).value());
    }

    @Refused("The machines are [order, cyclic]")
    static class NoMachine {
        @IdempotentTransition(machine = "ordr", id = "1", to = "PAID")
        void run() {}
    }

    @Refused("no state \"PAYED\"")
    static class NoState {
        @IdempotentTransition(machine = "order", id = "1", to = "PAYED")
        void run() {}
    }

    @Refused("would never run")
    static class NoWayThere {
        @IdempotentTransition(machine = "order", id = "1", to = "CREATED")
        void run() {}
    }

    @Refused("next round")
    static class Cycle {
        @IdempotentTransition(machine = "cyclic", id = "1", to = "HELD")
        void run() {}
    }

    @Refused("what a skipped call returns")
    static class NoSkipValue {
        @IdempotentVersion(table = "orders", id = "1", newer = "1")
        String run() {
            return "";
        }
    }

    @Refused("has no column \"tenant_id\"")
    static class NoColumn {
        @IdempotentTransition(machine = "order", id = "1", to = "PAID", where = "tenant_id = 'a'")
        void run() {}
    }

    @Refused("cannot be read")
    static class NoTable {
        @IdempotentVersion(table = "ordrs", id = "1", expected = "1")
        void run() {}
    }

    @Refused("not a table's name")
    static class NotAName {
        @IdempotentVersion(table = "orders; DROP TABLE orders", id = "1", expected = "1")
        void run() {}
    }

    @Refused("no primary key")
    static class NoKey {
        @IdempotentVersion(table = "heap", id = "1", expected = "1")
        void run() {}
    }

    @Refused("must be a number")
    static class TextVersion {
        @IdempotentVersion(table = "orders", id = "1", newer = "1", versionColumn = "status")
        void run() {}
    }

    @Refused("either expected or newer")
    static class Both {
        @IdempotentVersion(table = "orders", id = "1", expected = "1", newer = "1")
        void run() {}
    }

    @Refused("storedAs")
    static class UnusedMachine {
        @Bean
        StateMachine<String> unused() {
            return StateMachine.builder("unused", String.class)
                    .table("orders")
                    .stateColumn("version")
                    .allow("a", "b")
                    .build();
        }
    }
}
