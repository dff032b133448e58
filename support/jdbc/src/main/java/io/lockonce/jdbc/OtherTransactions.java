package io.lockonce.jdbc;

import javax.sql.DataSource;
import org.springframework.transaction.support.TransactionSynchronization;

/** What a fence needs beyond Spring's JDBC support. The Spring Boot starter registers one as a service. */
public interface OtherTransactions {

    /** Tells whether the thread's writes to the data source are in a transaction that has no Spring manager. */
    default boolean covers(DataSource source) {
        return false;
    }

    /** Has the thread's transaction that has no Spring manager, if there is one, call the participant. */
    default void register(TransactionSynchronization participant) {}

    /** Keeps the thread's JPA transaction from writing and committing. */
    default void markJpaRollbackOnly() {}
}
