package io.lockonce.idempotent.internal.store.jdbc;

import java.sql.SQLException;

/** A statement in the transaction has failed, and the database refuses all others. */
public final class AbortedTransactionException extends IllegalStateException {

    private static final long serialVersionUID = 1;

    AbortedTransactionException(SQLException cause) {
        super(
                "The transaction cannot commit: a statement in it has failed, and PostgreSQL"
                        + " then refuses all others, even if the exception was caught.",
                cause);
    }
}
