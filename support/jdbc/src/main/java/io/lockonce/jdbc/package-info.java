/** Speaks to SQL databases, for every Lockonce module that needs to. Not API: any release may change it. */
@NullMarked
package io.lockonce.jdbc;

import org.jspecify.annotations.NullMarked;
