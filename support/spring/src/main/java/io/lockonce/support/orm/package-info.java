/** Internal. Keeps the caches of an ORM in step with the database. */
@NullMarked
package io.lockonce.support.orm;

import org.jspecify.annotations.NullMarked;
