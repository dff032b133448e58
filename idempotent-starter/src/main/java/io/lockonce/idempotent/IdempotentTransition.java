package io.lockonce.idempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method only if it takes a row to its next state, and then writes that state. A repeated or late event
 * is skipped; an early or conflicting one is refused. {@link IdempotencyTemplate#transition} has the full contract.
 *
 * <p>A call through {@code this} would skip it, so it fails start-up, unless the caller is already the same operation
 * or the call is marked with {@link io.lockonce.support.DirectCall}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface IdempotentTransition {
    /** The name of a {@link StateMachine} that is a bean. */
    String machine();

    /** A SpEL expression for the row's id. */
    String id();

    /**
     * The target: a state's name or code, or a SpEL expression that has a {@code #} in it. A state on a cycle also
     * needs {@link Idempotent}, {@link IdempotentToken} or {@link IdempotentVersion} on the method.
     */
    String to();

    /** Further conditions on the row, each a column and a SpEL value: {@code "tenant_id = #event.tenant"}. */
    String[] where() default {};

    /** A SpEL expression for what a skipped call returns, such as {@code 'success'}. Required unless it is void. */
    String onSkip() default "";

    /** A SpEL condition on {@code #result} and the parameters. If true, the call has failed and is rolled back. */
    String failureWhen() default "";

    /** What the end user reads if the transition is early or conflicts, in a form of {@link Idempotent#message}. */
    String message() default "";
}
