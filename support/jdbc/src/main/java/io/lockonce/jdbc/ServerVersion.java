package io.lockonce.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The version of a database server. */
public record ServerVersion(int major, int minor) {

    /** MySQL's driver takes MariaDB for 5.5.5, because it calls itself "5.5.5-10.11.2-MariaDB". */
    private static final Pattern MARIADB = Pattern.compile("^5\\.5\\.5-(\\d+)\\.(\\d+)");

    /** Reads what the driver knows, without a query. */
    public static ServerVersion of(Connection connection) throws SQLException {
        DatabaseMetaData about = connection.getMetaData();
        Matcher mariaDb = MARIADB.matcher(about.getDatabaseProductVersion());
        return mariaDb.find()
                ? new ServerVersion(Integer.parseInt(mariaDb.group(1)), Integer.parseInt(mariaDb.group(2)))
                : new ServerVersion(about.getDatabaseMajorVersion(), about.getDatabaseMinorVersion());
    }

    /** Tells whether it is this version or a later one. */
    public boolean isAtLeast(int wantedMajor, int wantedMinor) {
        return major > wantedMajor || (major == wantedMajor && minor >= wantedMinor);
    }

    @Override
    public String toString() {
        return major + "." + minor;
    }
}
