/** For the Spring tests of an application that uses Lockonce. Start with {@link InMemoryLockonce}. */
@NullMarked
package io.lockonce.test.spring;

import org.jspecify.annotations.NullMarked;
