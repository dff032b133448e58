/** Keeps the caches of an ORM in step with the database. Not for use by applications. */
@NullMarked
package io.lockonce.support.orm;

import org.jspecify.annotations.NullMarked;
