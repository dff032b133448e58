package io.lockonce.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** Where {@link SideConnections} come from. */
interface ConnectionSource {

    Connection take() throws SQLException;

    /** A connection that has failed may be broken, or lead to a server that has become a replica. */
    default void giveBack(Connection connection, boolean failed) throws SQLException {
        connection.close();
    }

    default void close() {}
}
