package io.lockonce.databases;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotentSubmit;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.context.annotation.Bean;

/** PgBouncer gives a session to the application next, so Lockonce must leave its isolation level as it is. */
@ExtendWith(Server.Shutdown.class)
class PostgresSessionTest {

    @AutoClose
    private static final App APP = App.of(App.Work.class, Forms.class);

    static class Forms {

        @Bean
        static CallerResolver oneUser() {
            return () -> new Caller(null, "ann");
        }

        @IdempotentSubmit(name = "form")
        void submit(int form) {}
    }

    @BeforeAll
    static void start() {
        APP.on(Server.POSTGRES.newDatabase() + "&options=-c%20default_transaction_isolation=serializable")
                .start();
    }

    @Test
    void lockoncesOwnConnectionsKeepTheServersLevel() {
        APP.jdbc().execute("ALTER TABLE lockonce_lock ADD level TEXT DEFAULT current_setting('transaction_isolation')");

        APP.work()
                .locked(
                        "a",
                        () -> assertThat(APP.jdbc().queryForList("SELECT level FROM lockonce_lock", String.class))
                                .containsExactly("serializable"));
    }

    @Test
    void callsThatWriteOneRowAtOnceSucceedAtThatLevel() {
        CompletableFuture.allOf(IntStream.range(0, 3)
                        .mapToObj(thread -> CompletableFuture.runAsync(
                                () -> IntStream.range(0, 30)
                                        .forEach(i -> APP.bean(Forms.class).submit(100 * thread + i)),
                                task -> new Thread(task).start()))
                        .toArray(CompletableFuture[]::new))
                .join();
    }
}
