/** Not API. Stored records name the class {@code ViewFormat.Page}, so it cannot move under {@code internal}. */
@NullMarked
package io.lockonce.idempotent.web;

import org.jspecify.annotations.NullMarked;
