package io.lockonce.support.orm;

/** One ORM's part in {@link OrmSessions}. */
interface OrmSession {
    void catchUp();

    void reload(String table, String column, Object id);

    default void bypassSecondLevel() {}

    default void markRollbackOnly() {}

    default void flushBatches() {}

    default boolean holdsConnection() {
        return false;
    }

    default void releaseConnection() {}

    default boolean hasChangedEntities() {
        return false;
    }

    default void requireNoStaleWrite(String table, String column, Object id) {}
}
