package io.lockonce.databases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.KeyState;
import io.lockonce.lock.jdbc.Fence;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tables have the names and the schema that the settings give. */
@ExtendWith(Server.Shutdown.class)
class TableNamesTest {

    private static final String LOCKS = "lockonce.lock.jdbc.";
    private static final String RECORDS = "lockonce.idempotent.jdbc.";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '\'', textBlock = """
                    POSTGRES | Group     | "group".%s   | "order"  | "order_fence"  | "user" | "select"
                    POSTGRES | "Pay-Ops" | "Pay-Ops".%s | "order"  | "order_fence"  | "user" | "select"
                    MARIADB  | pay-ops   | `pay-ops`.%s | `Order`  | `Order_fence`  | `user` | `select`
                    H2       | Group     | "GROUP".%s   | "ORDER"  | "ORDER_FENCE"  | "USER" | "SELECT"
                    """)
    void reservedWordsWorkAndLetterCaseIsAsInSql(
            Server server, String schema, String qualified, String locks, String tokens, String fence, String records) {
        try (App app = App.of(App.Work.class)
                .on(server.newDatabase())
                .set(LOCKS + "schema=" + schema, LOCKS + "table=Order", LOCKS + "fence-table=user")
                .set(RECORDS + "schema=" + schema, RECORDS + "table=select")
                .start()) {
            app.locks().execute("stock", lock -> {
                assertThat(app.rows(qualified.formatted(locks))).isOne();
                for (int i = 0; i < 2; i++) {
                    app.transaction()
                            .executeWithoutResult(
                                    transaction -> app.bean(Fence.class).check(lock));
                }
                return true;
            });
            assertThat(app.work().once("a", () -> {})).isEqualTo(app.work().once("a", () -> {}));
            assertThat(app.work().leased("a", () -> {})).isEqualTo(app.work().leased("a", () -> {}));

            assertThat(app.rows(qualified.formatted(tokens))).isOne();
            assertThat(app.rows(qualified.formatted(fence))).isOne();
            assertThat(app.rows(qualified.formatted(records))).isEqualTo(2);
            assertThatThrownBy(() -> app.rows("lockonce_lock")).hasMessageContaining("lockonce_lock");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "lockonce.lock.jdbc.table        | my locks; --    | letters, digits",
                "lockonce.lock.jdbc.fence-table  | LOCKONCE_LOCK   | a name of its own",
                "lockonce.idempotent.jdbc.table  | billing.records | lockonce.idempotent.jdbc.schema",
                "lockonce.idempotent.jdbc.schema | a\"b            | letters, digits",
                "lockonce.idempotent.jdbc.table  | a_name_that_leaves_no_room_for_the_suffix_of_its_own_index | 56"
            })
    void aNameThatCannotWorkFailsStartUp(String property, String name, String cure) {
        App app = App.of(App.Work.class).on(Server.H2.newDatabase()).set(property + "=" + name);

        assertThat(app.failure()).contains(property, cure);
    }

    @Test
    void aTableThatIsNotLockoncesFailsStartUp() {
        String url = Server.POSTGRES.newDatabase();
        Server.operator(url).execute("CREATE TABLE orders (id TEXT)");

        assertThat(App.of(App.Work.class).on(url).set(RECORDS + "table=orders").failure())
                .contains("other columns", RECORDS + "table");
    }

    @Test
    void onPostgresARunningCallIsSeenThroughItsOwnTableOnly() {
        String url = Server.POSTGRES.newDatabase();
        IdempotencyRequest request = IdempotencyRequest.ofKey("pay", "1").waitTime(Duration.ZERO);
        try (App plain = records(url).start();
                App sameTable = records(url).set(RECORDS + "schema=public").start();
                App otherTable = records(url).set(RECORDS + "table=other").start();
                App otherSchema = records(url).set(RECORDS + "schema=other").start()) {
            plain.records().execute(request, Boolean.class, () -> {
                CompletableFuture.runAsync(() -> {
                            assertThat(sameTable.records().lookUp(request)).isEqualTo(KeyState.RUNNING);
                            for (App other : new App[] {otherTable, otherSchema}) {
                                assertThat(other.records().abort(request)).isFalse();
                                assertThat(other.records().execute(request, String.class, () -> "ran"))
                                        .isEqualTo("ran");
                            }
                        })
                        .join();
                return true;
            });
        }
    }

    private static App records(String url) {
        return App.of(App.Work.class).on(url).set("lockonce.lock.backend=local");
    }
}
