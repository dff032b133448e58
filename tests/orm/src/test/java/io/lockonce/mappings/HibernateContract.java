package io.lockonce.mappings;

import static io.lockonce.idempotent.Verdict.APPLY;
import static io.lockonce.mappings.TenantApp.as;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.ConflictingTransitionException;
import io.lockonce.idempotent.MissingRowException;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.Verdict;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.mappings.Entities.Coarse;
import io.lockonce.mappings.Entities.Invoice;
import io.lockonce.mappings.Entities.Letter;
import io.lockonce.mappings.Entities.Restricted;
import io.lockonce.mappings.Entities.Stamped;
import io.lockonce.mappings.Entities.Stateful;
import io.lockonce.mappings.Entities.Truck;
import jakarta.persistence.OptimisticLockException;
import java.sql.Connection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ReflectionUtils;

/** Transitions and versions follow Hibernate's versions, tenants, soft deletes and filters. */
public abstract class HibernateContract {
    private static final AtomicLong IDS = new AtomicLong();

    private final TenantApp app;
    private final long id = IDS.addAndGet(10);

    protected HibernateContract(TenantApp app) {
        this.app = app;
    }

    private <T extends Stateful> T create(Class<T> type) {
        T entity = BeanUtils.instantiateClass(type);
        entity.id = id;
        return save(entity);
    }

    private <T> T save(T entity) {
        return app.transaction.execute(status -> app.entities.merge(entity));
    }

    private void delete(Class<?> type) {
        app.transaction.executeWithoutResult(status -> app.entities.remove(app.entities.find(type, id)));
    }

    private void showRegions(String... names) {
        app.entities.unwrap(Session.class).enableFilter("regions").setParameterList("names", names);
    }

    private <T> T locked(Supplier<T> work) {
        return app.locks.execute("row:" + id, lock -> work.get());
    }

    private static String table(Class<?> type) {
        return type.getSimpleName().toLowerCase(Locale.ROOT);
    }

    private static void assertMissing(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(MissingRowException.class);
    }

    @ParameterizedTest
    @ValueSource(classes = {Invoice.class, Stamped.class, Coarse.class, Restricted.class, Letter.class})
    void aCopyFromBeforeATransitionCannotBeSavedOverIt(Class<? extends Stateful> type) {
        create(type);
        Stateful copy = app.entities.find(type, id);
        app.pay(table(type), id);

        copy.note = "stale";

        assertThatThrownBy(() -> save(copy)).isInstanceOf(OptimisticLockException.class);
        assertThat(app.pay(table(type), id)).isEqualTo(Verdict.REPEAT);
    }

    @ParameterizedTest
    @ValueSource(classes = {Invoice.class, Stamped.class, Coarse.class, Restricted.class})
    void anEntityOfTheSameTransactionCanBeSavedDuringAndAfterTheWork(Class<? extends Stateful> type) {
        create(type);

        app.transaction.executeWithoutResult(status -> {
            Stateful entity = app.entities.find(type, id);
            entity.note = "a";
            app.pay(table(type), id, () -> app.entities.merge(entity).note += "b");
            entity.note += "c";
        });

        assertThat(app.read(table(type), id, "CONCAT(status, note)")).isEqualTo("PAIDabc");
    }

    @Test
    void theVersionRisesOnceIfTheWorkWritesTheStateItself() {
        create(Invoice.class);
        create(Restricted.class);

        app.pay("invoice", id, () -> app.entities.find(Invoice.class, id).status = "PAID");
        app.transaction.executeWithoutResult(status -> {
            Restricted entity = app.entities.find(Restricted.class, id);
            app.pay("restricted", id, () -> app.jdbc.update("UPDATE restricted SET status = 'PAID' WHERE id = ?", id));
            assertThat(entity.version).isOne();
        });

        assertThat(app.read("invoice", id, "lock_version")).isEqualTo("1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCopyThatTheWorkHasFlushedCannotUndoAStateFromItsOwnSql(boolean detached) {
        create(Invoice.class);
        Invoice copy = new Invoice();

        app.pay("invoice", id, () -> {
            Invoice managed = app.entities.find(Invoice.class, id);
            managed.note = "a";
            app.entities.flush();
            ReflectionUtils.shallowCopyFieldState(managed, copy);
            if (detached) {
                app.entities.clear();
            }
            app.jdbc.update("UPDATE invoice SET status = 'PAID' WHERE id = ?", id);
        });

        assertThatThrownBy(() -> save(copy)).isInstanceOf(OptimisticLockException.class);
        assertThat(app.pay("invoice", id)).isEqualTo(Verdict.REPEAT);
    }

    @Test
    void aSkippedCallLeavesTheVersionAlone() {
        create(Invoice.class);

        app.pay("invoice", id);
        app.pay("invoice", id);

        assertThat(app.read("invoice", id, "lock_version")).isEqualTo("1");
    }

    @Test
    void aVersionedChangeOnAnotherColumnRaisesTheVersionToo() {
        create(Invoice.class);
        for (VersionRequest request :
                List.of(VersionRequest.expected("invoice", id, 0), VersionRequest.newer("invoice", id, 7))) {
            Invoice copy = app.entities.find(Invoice.class, id);

            app.change(request, () -> {});

            assertThatThrownBy(() -> save(copy)).isInstanceOf(OptimisticLockException.class);
        }
    }

    @Test
    void anotherTenantsRowIsMissingExceptToTheRootTenant() {
        as("b", () -> create(Invoice.class));

        assertMissing(() -> app.pay("invoice", id));
        assertMissing(() -> app.change(VersionRequest.expected("invoice", id, 0), () -> {}));
        assertThat(as("root", () -> app.pay("invoice", id))).isEqualTo(APPLY);
        assertThat(as("b", () -> app.pay("invoice", id))).isEqualTo(Verdict.REPEAT);
    }

    @Test
    void theRulesAlsoHoldForATablePerClassAndForATableThatIsNamedWithItsSchema() {
        String schema = app.jdbc.execute(
                (Connection connection) -> Objects.requireNonNullElse(connection.getSchema(), connection.getCatalog()));
        as("b", () -> create(Invoice.class));
        as("b", () -> create(Letter.class));

        for (String table : List.of("letter", schema + ".invoice")) {
            assertMissing(() -> app.pay(table, id));
            assertThat(as("b", () -> app.pay(table, id))).isEqualTo(APPLY);
        }
    }

    @Test
    void anExpectedVersionAroundATransitionStillRisesByOne() {
        create(Invoice.class);

        app.idempotency.change(
                VersionRequest.expected("invoice", id, 0).versionColumn("lock_version"),
                () -> app.pay("invoice", id, () -> app.entities.find(Invoice.class, id).note = "a"));

        assertThat(app.read("invoice", id, "CONCAT(status, lock_version)")).isEqualTo("PAID1");
    }

    @Test
    void anExpectedVersionPassesThatOfACopyThatWasFlushedWithTheOldState() {
        create(Invoice.class);
        AtomicReference<Invoice> copy = new AtomicReference<>();

        app.payInside(VersionRequest.expected("invoice", id, 0), "invoice", id, () -> {
            copy.set(app.entities.find(Invoice.class, id));
            copy.get().note = "a";
            app.entities.flush();
            app.entities.clear();
        });

        assertThatThrownBy(() -> save(copy.get())).isInstanceOf(OptimisticLockException.class);
        assertThat(app.read("invoice", id, "CONCAT(status, lock_version)")).isEqualTo("PAID2");
    }

    @ParameterizedTest
    @CsvSource({"Restricted, restricted, gone", "Truck, vehicle, gone", "Invoice, invoice, deleted"})
    void aLockLetsGoOfAnEntityThatIsNowHidden(String name, String table, String mark) throws ClassNotFoundException {
        Class<?> type = Class.forName(Entities.class.getName() + "$" + name);
        Object created = BeanUtils.instantiateClass(type);
        new DirectFieldAccessor(created).setPropertyValue("id", id);
        save(created);
        String version = type == Invoice.class ? "lock_version" : "version";

        app.readCommitted.executeWithoutResult(status -> {
            assertThat(app.entities.find(type, id)).isNotNull();
            app.jdbc.update("UPDATE " + table + " SET " + mark + " = true, " + version + " = 1 WHERE id = ?", id);

            Object found = locked(() -> app.entities.find(type, id));

            assertThat(found).isNull();
        });
    }

    @Test
    void aLockRefreshesAnEntityThatOnlyAFilterHides() {
        create(Invoice.class);

        app.readCommitted.executeWithoutResult(status -> {
            Invoice invoice = app.entities.find(Invoice.class, id);
            showRegions("south");
            app.jdbc.update("UPDATE invoice SET note = 'a', lock_version = 1 WHERE id = ?", id);

            locked(() -> invoice.note += "b");
        });

        assertThat(app.read("invoice", id, "note")).isEqualTo("ab");
    }

    @Test
    void tenantsCanUseTheSameBusinessId() {
        for (String tenant : List.of("a", "b")) {
            Invoice invoice = new Invoice();
            invoice.id = tenant.equals("a") ? id : id + 1;
            invoice.code = "no" + id;
            as(tenant, () -> save(invoice));
        }

        app.move(TenantApp.machine("invoice").idColumn("code").build(), "no" + id, "PAID", () -> {});

        assertThat(app.read("invoice", id, "status")).isEqualTo("PAID");
        assertThat(app.read("invoice", id + 1, "status")).isEqualTo("NEW");
    }

    @ParameterizedTest
    @ValueSource(classes = {Invoice.class, Stamped.class, Coarse.class})
    void aSoftDeletedRowIsMissing(Class<? extends Stateful> type) {
        create(type);
        delete(type);

        assertMissing(() -> app.pay(table(type), id));
        assertThat(app.read(table(type), id, "status")).isEqualTo("NEW");
    }

    @Test
    void workMayMakeItsRowFailTheRestrictionAndItIsMissingFromThenOn() {
        create(Restricted.class);

        app.pay("restricted", id, () -> app.entities.find(Restricted.class, id).gone = true);

        assertThat(app.read("restricted", id, "status")).isEqualTo("PAID");
        assertMissing(() -> app.pay("restricted", id));
    }

    @Test
    void anOlderChangeDoesNotBringADeletedRowBack() {
        create(Invoice.class);

        app.change(VersionRequest.newer("invoice", id, 5), () -> delete(Invoice.class));

        assertThat(app.change(VersionRequest.newer("invoice", id, 4), () -> {})).isEqualTo(Verdict.LATE);
    }

    @Test
    void aFilterAppliesWhetherTheCallerOrTheWorkEnablesIt() {
        create(Invoice.class);

        app.transaction.executeWithoutResult(status -> {
            showRegions("south", "west");
            assertMissing(() -> app.pay("invoice", id));
        });
        assertMissing(() -> app.pay("invoice", id, () -> showRegions("south")));
        assertThat(app.pay("invoice", id, () -> showRegions("south", "north"))).isEqualTo(APPLY);
    }

    @Test
    void aSubclassesTableFollowsTheRulesOfItsParentsTable() {
        Truck truck = new Truck();
        truck.id = id;
        Truck copy = save(truck);

        assertMissing(() -> as("b", () -> app.pay("truck", id)));
        assertThat(app.pay("truck", id)).isEqualTo(APPLY);
        assertThatThrownBy(() -> save(copy)).isInstanceOf(OptimisticLockException.class);
        app.jdbc.update("UPDATE vehicle SET gone = true WHERE id = ?", id);
        assertMissing(() -> app.pay("truck", id));
    }

    @ParameterizedTest
    @ValueSource(classes = {Invoice.class, Stamped.class, Coarse.class, Restricted.class})
    void aRememberedRowIsAnOrdinaryEntityOfItsTenant(Class<? extends Stateful> type) {
        StateMachine<String> machine = TenantApp.machine(table(type))
                .allowFromNoRow("NEW")
                .rememberFromNoRow("PAID")
                .build();

        as("b", () -> app.move(machine, id, "PAID", () -> {}));

        Stateful entity = as("b", () -> app.entities.find(type, id));
        entity.note = "seen";
        assertThat(as("b", () -> save(entity)).status).isEqualTo("PAID");
        assertThatThrownBy(() -> as("b", () -> app.move(machine, id, "NEW", () -> {})))
                .isInstanceOf(ConflictingTransitionException.class);
    }

    @Test
    void aDeletedRowDoesNotStartAgain() {
        StateMachine<String> machine =
                TenantApp.machine("invoice").allowFromNoRow("NEW").build();
        app.move(machine, id, "NEW", () -> create(Invoice.class));
        delete(Invoice.class);

        assertMissing(() -> app.move(machine, id, "NEW", () -> {}));
    }
}
