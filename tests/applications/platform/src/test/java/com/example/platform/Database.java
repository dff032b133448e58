package com.example.platform;

import com.example.fixtures.Teardown;
import io.lockonce.test.server.DatabaseServer;

/** The PostgreSQL that all tests share, which they reach only through PgBouncer. */
final class Database {

    private static final DatabaseServer POSTGRES = Teardown.atEnd(DatabaseServer.postgres());
    private static final int POOLER_PORT = PgBouncer.start(POSTGRES.port());

    private Database() {}

    /** Returns the URL of an empty database. PgBouncer before 1.21 cannot follow statements that have a name. */
    static String newUrl() {
        return POSTGRES.newDatabase().replace(":" + POSTGRES.port(), ":" + POOLER_PORT) + "&prepareThreshold=0";
    }
}
