/** Mechanisms that Lockonce's modules share. Not API: any release may change them. */
@NullMarked
package io.lockonce.internal;

import org.jspecify.annotations.NullMarked;
