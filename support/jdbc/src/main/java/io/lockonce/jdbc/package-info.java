/**
 * Internal, except for {@link SchemaMode} and {@link MigrationTool}.
 * Connections, SQL dialects, error kinds and table checks.
 */
@NullMarked
package io.lockonce.jdbc;

import org.jspecify.annotations.NullMarked;
