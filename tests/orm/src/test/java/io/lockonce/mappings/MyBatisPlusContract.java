package io.lockonce.mappings;

import static io.lockonce.idempotent.Verdict.APPLY;
import static io.lockonce.mappings.TenantApp.as;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.plugins.IgnoreStrategy;
import com.baomidou.mybatisplus.core.plugins.InterceptorIgnoreHelper;
import io.lockonce.idempotent.MissingRowException;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.Verdict;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.mappings.Mappers.Stateful;
import io.lockonce.mappings.Mappers.Ticket;
import io.lockonce.mappings.Mappers.Tickets;
import io.lockonce.support.SetupException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Transitions and versions follow MyBatis-Plus's versions, tenant lines and logic deletes. */
public abstract class MyBatisPlusContract {
    private static final AtomicLong IDS = new AtomicLong();
    private static final Map<String, Class<?>> MAPPERS =
            Map.of("ticket", Tickets.class, "voucher", Mappers.Vouchers.class, "coupon", Mappers.Coupons.class);

    private final TenantApp app;
    private final Tickets tickets;
    private final long id = IDS.incrementAndGet();

    protected MyBatisPlusContract(TenantApp app) {
        this.app = app;
        tickets = app.mapper(Tickets.class);
    }

    private void create(String table) {
        app.jdbc.update(
                "INSERT INTO " + table + " (id, tenant_id, deleted, removed, lock_version, changed)"
                        + " VALUES (?, 'a', 0, 'N', 0, LOCALTIMESTAMP(0))",
                id);
    }

    @SuppressWarnings("unchecked")
    private BaseMapper<Stateful> mapper(String table) {
        return (BaseMapper<Stateful>) app.mapper(MAPPERS.get(table));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ticket", "voucher"})
    void aCopyFromBeforeATransitionCannotBeSavedOverIt(String table) {
        create(table);
        Stateful copy = mapper(table).selectById(id);

        app.pay(table, id);

        assertThat(mapper(table).updateById(copy)).isZero();
        assertThat(app.pay(table, id)).isEqualTo(Verdict.REPEAT);
    }

    @Test
    void theWorkCanSaveAnEarlierCopyWhichCannotUndoTheTransitionAfterwards() {
        create("ticket");

        app.transaction.executeWithoutResult(status -> {
            Ticket copy = tickets.selectById(id);
            copy.note = "saved";
            app.pay("ticket", id, () -> assertThat(tickets.updateById(copy)).isOne());
            assertThat(tickets.updateById(copy)).isZero();
            assertThat(tickets.updateById(tickets.selectById(id))).isOne();
        });

        assertThat(app.read("ticket", id, "CONCAT(status, note)")).isEqualTo("PAIDsaved");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCopyThatTheWorkHasSavedCannotUndoAStateFromItsOwnSql(boolean insideVersionedChange) {
        create("ticket");
        Ticket copy = tickets.selectById(id);
        Runnable work = () -> {
            tickets.updateById(copy);
            app.jdbc.update("UPDATE ticket SET status = 'PAID' WHERE id = ?", id);
        };

        if (insideVersionedChange) {
            app.payInside(VersionRequest.expected("ticket", id, 0), "ticket", id, work);
        } else {
            app.pay("ticket", id, work);
        }

        assertThat(tickets.updateById(copy)).isZero();
        assertThat(app.pay("ticket", id)).isEqualTo(Verdict.REPEAT);
    }

    @Test
    void oneStatementMayWriteBothTheStateAndANewerVersion() {
        create("ticket");

        app.payInside(
                VersionRequest.newer("ticket", id, 7),
                "ticket",
                id,
                () -> app.jdbc.update("UPDATE ticket SET status = 'PAID', lock_version = 7 WHERE id = ?", id));

        assertThat(app.read("ticket", id, "CONCAT(status, lock_version)")).isEqualTo("PAID7");
    }

    @Test
    void aCopyWhoseStateTheWorkHasSetStaysCurrent() {
        create("ticket");
        AtomicReference<Ticket> copy = new AtomicReference<>();

        app.pay("ticket", id, () -> {
            copy.set(tickets.selectById(id));
            copy.get().status = "PAID";
            tickets.updateById(copy.get());
        });

        assertThat(tickets.updateById(copy.get())).isOne();
    }

    @Test
    void anExpectedVersionPassesThatOfACopyThatWasSavedWithTheOldState() {
        create("ticket");
        Ticket copy = tickets.selectById(id);

        app.payInside(VersionRequest.expected("ticket", id, 0), "ticket", id, () -> tickets.updateById(copy));

        assertThat(tickets.updateById(copy)).isZero();
        assertThat(app.read("ticket", id, "CONCAT(status, lock_version)")).isEqualTo("PAID2");
    }

    @Test
    void anExpectedVersionPassesThatOfACopyThatWasSavedBeforeTheTransition() {
        create("ticket");
        Ticket copy = tickets.selectById(id);

        app.idempotency.change(VersionRequest.expected("ticket", id, 0).versionColumn("lock_version"), () -> {
            tickets.updateById(copy);
            return app.pay("ticket", id, () -> app.jdbc.update("UPDATE ticket SET status = 'PAID' WHERE id = ?", id));
        });

        assertThat(tickets.updateById(copy)).isZero();
    }

    @Test
    void aNewerVersionThatAnOutdatedCopyWouldMatchFailsUntilTheCopyHasTheState() {
        create("ticket");
        VersionRequest next = VersionRequest.newer("ticket", id, 1);

        assertThatThrownBy(() -> app.payInside(next, "ticket", id, () -> tickets.updateById(tickets.selectById(id))))
                .hasMessageContaining("Set the new state in the copy");
        app.payInside(next, "ticket", id, () -> {
            Ticket copy = tickets.selectById(id);
            copy.status = "PAID";
            tickets.updateById(copy);
        });

        assertThat(app.read("ticket", id, "CONCAT(status, lock_version)")).isEqualTo("PAID1");
    }

    @Test
    void aVersionedChangeOnAnotherColumnRaisesTheVersionToo() {
        create("ticket");
        Ticket copy = tickets.selectById(id);

        app.change(VersionRequest.newer("ticket", id, 3), () -> {});

        assertThat(tickets.updateById(copy)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ticket", "voucher", "unmapped"})
    void anotherTenantsRowIsMissing(String table) {
        create(table);

        assertThatThrownBy(() -> as("b", () -> app.pay(table, id))).isInstanceOf(MissingRowException.class);
        assertThatThrownBy(() -> as("b", () -> app.change(VersionRequest.expected(table, id, 0), () -> {})))
                .isInstanceOf(MissingRowException.class);
        assertThat(app.pay(table, id)).isEqualTo(APPLY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tariff", "coupon"})
    void aTableThatTheHandlerOrItsMapperIgnoresBelongsToEveryTenant(String table) {
        create(table);

        assertThat(as("b", () -> app.pay(table, id))).isEqualTo(APPLY);
    }

    @Test
    void aThreadCanSwitchTheTenantLineOff() {
        create("ticket");

        InterceptorIgnoreHelper.handle(IgnoreStrategy.builder().tenantLine(true).build());
        try {
            assertThat(as("b", () -> app.pay("ticket", id))).isEqualTo(APPLY);
        } finally {
            InterceptorIgnoreHelper.clearIgnoreStrategy();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ticket", "voucher", "coupon"})
    void aLogicallyDeletedRowIsMissing(String table) {
        create(table);
        mapper(table).deleteById(id);

        assertThatThrownBy(() -> app.pay(table, id)).isInstanceOf(MissingRowException.class);
        assertThat(app.read(table, id, "status")).isEqualTo("NEW");
    }

    @Test
    void aRowThatIsInsertedAsDeletedKeepsOlderChangesAway() {
        app.change(VersionRequest.newer("ticket", id, 5), () -> {
            create("ticket");
            tickets.deleteById(id);
        });

        assertThat(app.change(VersionRequest.newer("ticket", id, 4), () -> {})).isEqualTo(Verdict.LATE);
    }

    @Test
    void aTableThatIsRenamedForTheTenantIsRefusedUntilTheRealOneIsNamed() {
        app.jdbc.execute("CREATE TABLE ledger_b (id BIGINT PRIMARY KEY, status VARCHAR(9))");
        app.jdbc.update("INSERT INTO ledger_b VALUES (?, 'NEW')", id);
        create("ledger");

        assertThatThrownBy(() -> as("b", () -> app.pay("ledger", id)))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("names the real table");
        assertThat(as("b", () -> app.pay("ledger_b", id))).isEqualTo(APPLY);
        assertThat(app.pay("ledger", id)).isEqualTo(APPLY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ticket", "voucher"})
    void aRememberedRowIsAnOrdinaryEntityOfItsTenant(String table) {
        StateMachine<String> machine =
                TenantApp.machine(table).rememberFromNoRow("PAID").build();

        as("b", () -> app.move(machine, id, "PAID", () -> {}));

        assertThat(as("b", () -> mapper(table).updateById(mapper(table).selectById(id))))
                .isOne();
        assertThat(app.read(table, id, "CONCAT(status, tenant_id)")).isEqualTo("PAIDb");
    }
}
