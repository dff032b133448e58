package io.lockonce.idempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Guards against a double submit from a client that sends no key: a repeat of the user's last call to the operation
 * gets that call's result, while it runs and for a short window after it. The guard opens no transaction.
 *
 * <p>A call through {@code this} would skip it, so it fails start-up, unless the caller is already the same operation
 * or the call is marked with {@link io.lockonce.support.DirectCall}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface IdempotentSubmit {

    /** Names the operation in its records. Changing it forgets them. */
    String name();

    /** How long after a call has completed the same payload still counts as a duplicate. */
    String window() default "5s";

    /**
     * A SpEL expression for what a duplicate must repeat, such as {@code {#request.sku, #request.amount}}. The default
     * is every argument but infrastructure, and a handler's query. A handler's path always counts.
     */
    String payload() default "";

    /** How long a duplicate waits for a running call. The default is {@code lockonce.idempotent.wait-time}. */
    String waitTime() default "";

    /** A SpEL condition on {@code #result} and the parameters. If true, the call has failed and can be retried. */
    String failureWhen() default "";

    /** See {@link Idempotent#store}. */
    String store() default "";

    /** Whether a JDBC record joins the method's own {@code @Transactional}. Otherwise it is under a lease. */
    boolean transactional() default true;

    /** See {@link Idempotent#onUnknownOutcome}. */
    UnknownOutcome onUnknownOutcome() default UnknownOutcome.RETRY;

    /** See {@link Idempotent#retryFor}. */
    Class<? extends Throwable>[] retryFor() default {};

    /** See {@link Idempotent#recordFor}. */
    Class<? extends Throwable>[] recordFor() default {};

    /** See {@link Idempotent#anonymous}. */
    boolean anonymous() default false;

    /** See {@link Idempotent#onDuplicate}. */
    OnDuplicate onDuplicate() default OnDuplicate.REPLAY;

    /** See {@link Idempotent#message}. */
    String message() default "";
}
