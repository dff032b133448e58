/** Runs Lua on Redis, for every Lockonce module that needs to. Not API: any release may change it. */
@NullMarked
package io.lockonce.redis;

import org.jspecify.annotations.NullMarked;
