package io.lockonce.support.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.TransactionSystemException;

class FailureKindTest {
    private final Listeners listeners = new Listeners(new DefaultListableBeanFactory());

    @Test
    void anOutageOfTheDatabaseIsTransientButNotLockoncesOwn() {
        TransactionSystemException rollback = new TransactionSystemException("the rollback failed too");
        rollback.initApplicationException(new IllegalStateException(new SQLException("reset", "08006")));
        List<Exception> outages = List.of(
                new CannotCreateTransactionException("no connection"),
                new IllegalStateException(new SQLTransientConnectionException("the pool timed out")),
                new SQLException("shutting down", "57P01"),
                new TransactionSystemException("commit", new SQLException("Connection is closed")),
                new RuntimeException(
                        "JPA", new RuntimeException("Hibernate", new SQLException("Connection is closed"))),
                rollback);

        assertThat(outages).allSatisfy(outage -> {
            assertThat(listeners.kindOf(outage)).isEqualTo(FailureKind.TRANSIENT);
            assertThat(listeners.ownKindOf(outage)).isEmpty();
        });
    }

    @Test
    void anErrorThatTheMessageCausesIsAFailure() {
        List<Exception> failures = List.of(
                new SQLException("duplicate key", "23505"),
                new SQLException("no state"),
                new SQLTransientConnectionException("a trigger on MariaDB", "45000"),
                new TransactionSystemException("commit", new SQLException("deferred constraint", "23503")),
                new IllegalStateException());

        assertThat(failures).map(listeners::kindOf).containsOnly(FailureKind.FAILED);
    }
}
