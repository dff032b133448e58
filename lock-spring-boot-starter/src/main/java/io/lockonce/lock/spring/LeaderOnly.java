package io.lockonce.lock.spring;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.leader.LeaderTerm;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a {@code @Scheduled} method only on the instance that leads a role. The others skip each run. The annotation
 * alone makes the application stand for the role.
 *
 * <p>Inside the method, {@link LockHandle#current()} is the {@link LeaderTerm}. A resignation or a shutdown waits for a
 * run to end, and a loss interrupts it. Start-up fails unless the method is scheduled and returns nothing.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface LeaderOnly {

    /** The role, as fixed text, which may have <code>${...}</code> placeholders. */
    String role();
}
