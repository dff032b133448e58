package io.lockonce.jdbc;

/** When to create a table that is missing. */
public enum SchemaMode {
    ALWAYS,
    /** Only in a database that lives in memory. */
    EMBEDDED,
    NEVER;

    /** Tells whether to create it in the database at this JDBC URL. */
    boolean appliesTo(String url) {
        return this == ALWAYS || (this == EMBEDDED && url.startsWith("jdbc:h2:mem:"));
    }
}
