/** What message listeners have in common. Each broker has a subpackage. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.listener;

import org.jspecify.annotations.NullMarked;
