package io.lockonce.databases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.baomidou.dynamic.datasource.annotation.DSTransactional;
import io.lockonce.idempotent.IdempotencyRequest;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** In a transaction of dynamic-datasource, the data source hands out the caller's own connection. */
@ExtendWith(Server.Shutdown.class)
class DynamicTransactionTest {

    private static final IdempotencyRequest REQUEST =
            IdempotencyRequest.ofKey("pay", "1").store("jdbc").waitTime(Duration.ZERO);

    static class Transactions {

        @DSTransactional
        public void thenFail(Runnable body) {
            body.run();
            throw new ArithmeticException();
        }
    }

    @Test
    void openingTheStoreCommitsNothingOfTheCallers() {
        try (App app = app().set("lockonce.idempotent.store=local").start()) {
            assertCommitsNothing(app, () -> app.records().execute(REQUEST, String.class, () -> "paid"));
        }
    }

    @Test
    void lookingForARunningCallCommitsNothingOfTheCallers() {
        try (App app = app().start()) {
            app.records().execute(REQUEST, Boolean.class, () -> {
                CompletableFuture.runAsync(() -> {
                            assertCommitsNothing(app, () -> app.records().lookUp(REQUEST));
                            assertCommitsNothing(
                                    app,
                                    () -> catchThrowable(
                                            () -> app.records().execute(REQUEST, Boolean.class, () -> false)));
                        })
                        .join();
                return true;
            });
        }
    }

    private static void assertCommitsNothing(App app, Runnable action) {
        app.jdbc().execute("CREATE TABLE IF NOT EXISTS effect (id INT)");

        assertThatThrownBy(() -> app.bean(Transactions.class).thenFail(() -> {
                    app.jdbc().update("INSERT INTO effect VALUES (1)");
                    action.run();
                }))
                .isInstanceOf(ArithmeticException.class);

        assertThat(app.rows("effect")).isZero();
    }

    private static App app() {
        String main = "spring.datasource.dynamic.datasource.master.";
        return App.of(Transactions.class, App.Work.class)
                .with("baomidou")
                .set(main + "url=" + Server.MARIADB.newDatabase(), main + "username=root");
    }
}
