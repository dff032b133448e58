package io.lockonce.idempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method only if a row's version allows it, and then writes the new version. Set either
 * {@link #expected} or {@link #newer}. {@link IdempotencyTemplate#change} has the full contract.
 *
 * <p>A call through {@code this} would skip it, so it fails start-up, unless the caller is already the same operation
 * or the call is marked with {@link io.lockonce.support.DirectCall}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface IdempotentVersion {
    /** The table, which must have a primary key. It may have a schema before it. */
    String table();

    /** A SpEL expression for the row's id. */
    String id();

    /**
     * A SpEL expression for the version that the row must have. A success raises it by one, or past that of a copy
     * which the method has saved inside a transition.
     */
    String expected() default "";

    /**
     * A SpEL expression for the change's own version or timestamp. The call is skipped unless the row has a lower one
     * or does not exist. The method must leave a row behind, which ends with this version.
     */
    String newer() default "";

    /** The column by which the row is found. */
    String idColumn() default "id";

    /** The column that holds the version. */
    String versionColumn() default "version";

    /** Further conditions on the row, each a column and a SpEL value: {@code "tenant_id = #change.tenant"}. */
    String[] where() default {};

    /** A SpEL expression for what a skipped call returns. {@link #newer} requires it, unless the method is void. */
    String onSkip() default "";

    /** A SpEL condition on {@code #result} and the parameters. If true, the call has failed and is rolled back. */
    String failureWhen() default "";

    /** What the end user reads if the row has another version, in a form of {@link Idempotent#message}. */
    String message() default "";
}
