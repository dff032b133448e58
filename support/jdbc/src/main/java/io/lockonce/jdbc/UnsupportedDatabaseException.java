package io.lockonce.jdbc;

/** Lockonce has no SQL for this kind of database. */
public final class UnsupportedDatabaseException extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    private final String product;

    UnsupportedDatabaseException(String product) {
        super(describe(product) + " Use one of those.");
        this.product = product;
    }

    /** Returns the message without its cure, for a caller that has a better one. */
    public String problem() {
        return describe(product);
    }

    private static String describe(String product) {
        return "The database is " + product + ", but Lockonce supports PostgreSQL, MySQL, MariaDB and H2.";
    }
}
