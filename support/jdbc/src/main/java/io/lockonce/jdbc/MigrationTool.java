package io.lockonce.jdbc;

/** What manages an application's tables. The error for a missing table prints a migration for that tool. */
public enum MigrationTool {
    NONE,
    FLYWAY,
    LIQUIBASE
}
