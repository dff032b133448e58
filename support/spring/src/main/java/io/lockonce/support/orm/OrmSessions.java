package io.lockonce.support.orm;

import java.util.ArrayList;
import java.util.List;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * The Hibernate and MyBatis sessions that Spring has bound to the calling thread, for a transaction or a web request.
 * Each remembers the rows that it has read, and gives them out again without asking the database.
 */
public final class OrmSessions {
    private static final boolean HIBERNATE =
            present("org.hibernate.Session") && present("org.springframework.orm.jpa.EntityManagerHolder");
    /** A library can bring mybatis-spring without MyBatis itself, as dynamic-datasource does. */
    static final boolean MYBATIS =
            present("org.mybatis.spring.SqlSessionHolder") && present("org.apache.ibatis.session.SqlSession");

    private OrmSessions() {}

    /**
     * Makes the sessions show what others have committed.
     *
     * @throws StaleEntityException if that would discard changes that have not been written
     */
    public static void catchUp() {
        bound().forEach(OrmSession::catchUp);
    }

    /**
     * Makes the sessions show the current content of one row. They must have no unwritten changes.
     *
     * @param id the value of the column in that row, as the database returned it
     */
    public static void reload(String table, String column, Object id) {
        bound().forEach(session -> session.reload(table, column, id));
    }

    /** Stops the sessions from reading a second-level cache. {@link SecondLevelCaches} does that for later sessions. */
    public static void bypassSecondLevel() {
        bound().forEach(OrmSession::bypassSecondLevel);
    }

    /** Keeps the sessions' transactions from committing, even if the commit has begun. */
    public static void markRollbackOnly() {
        bound().forEach(OrmSession::markRollbackOnly);
    }

    /** Tells whether a session has a connection. One that is open for a whole web request keeps its connection. */
    public static boolean holdConnection() {
        return bound().stream().anyMatch(OrmSession::holdsConnection);
    }

    /** Gives the sessions' connections back to the pool, outside a transaction. They take new ones when needed. */
    public static void releaseConnections() {
        bound().forEach(OrmSession::releaseConnection);
    }

    /** Tells whether a flush would write an entity. */
    public static boolean haveChangedEntities() {
        return bound().stream().anyMatch(OrmSession::hasChangedEntities);
    }

    /**
     * Checks that a flush would not undo what others have written to one row, named as for {@link #reload}.
     *
     * @throws StaleEntityException if it would
     */
    public static void requireNoStaleWrite(String table, String column, Object id) {
        bound().forEach(session -> session.requireNoStaleWrite(table, column, id));
    }

    /** Makes JPA and MyBatis write their pending changes in a transaction of this manager. */
    public static void flush(PlatformTransactionManager manager, TransactionStatus transaction) {
        // The shortcut pays only in a caller's transaction, whose session many calls may share.
        if (transaction.isNewTransaction() || !HIBERNATE || !QueuedInserts.sendInPlaceOfFlush(manager)) {
            transaction.flush();
        }
        flushBatches();
    }

    /** Sends the statements that a MyBatis batch has buffered. Flushing Spring's transaction does not send them. */
    public static void flushBatches() {
        bound().forEach(OrmSession::flushBatches);
    }

    private static List<OrmSession> bound() {
        if (!HIBERNATE && !MYBATIS) {
            return List.of();
        }
        List<OrmSession> sessions = new ArrayList<>();
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (HIBERNATE) {
                HibernateSession.in(resource).ifPresent(sessions::add);
            }
            if (MYBATIS) {
                MyBatisSession.in(resource).ifPresent(sessions::add);
            }
        }
        return sessions;
    }

    static boolean present(String type) {
        return ClassUtils.isPresent(type, OrmSessions.class.getClassLoader());
    }
}
