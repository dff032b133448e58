package io.lockonce.test.spring;

import io.lockonce.lock.LockTemplate;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Keeps a Spring test's locks and idempotency records in memory, whichever backend or store the application names.
 * Its other settings stay in force. The test can inject {@link TestLocks} and {@link TestLeaders}.
 *
 * <p>It also adds the starters to a slice such as {@code @WebMvcTest}, in which their annotations would do nothing.
 *
 * <p>After each test method, rivals are closed, minimum holds end and idempotency records are deleted. Locks that the
 * application still holds on other threads stay. A method that leaves a lock open on its own thread fails, since
 * the next would re-enter it.
 *
 * <p>A context with a {@link LockTemplate} bean of its own is refused, because that bean cannot be switched.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface InMemoryLockonce {}
