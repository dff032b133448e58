package io.lockonce.idempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method once for each token that {@link IdempotencyTemplate#issueToken} has issued, for this operation
 * and user. A repeat gets the first result, and a use that fails leaves the token valid.
 *
 * <p>A call through {@code this} would skip it, so it fails start-up, unless the caller is already the same operation
 * or the call is marked with {@link io.lockonce.support.DirectCall}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface IdempotentToken {

    /** Names the operation in its records. Changing it forgets them. */
    String name();

    /**
     * A SpEL expression for the token. On a Spring MVC handler it can be left out: the token is then the {@code
     * Idempotency-Token} header or the {@code _idempotencyToken} form field.
     */
    String token() default "";

    /**
     * How long a completed call is remembered: {@code 7d}, {@code PT12H}, {@code forever} or <code>${...}</code>. The
     * default is {@code lockonce.idempotent.retention}, or else 24 hours.
     */
    String retention() default "";

    /**
     * A SpEL expression for what a duplicate must repeat, such as {@code {#request.sku, #request.amount}}. The default
     * is every argument but infrastructure, and a handler's query. A handler's path always counts.
     */
    String payload() default "";

    /** How long a duplicate waits for a running call. The default is {@code lockonce.idempotent.wait-time}. */
    String waitTime() default "";

    /** A SpEL condition on {@code #result} and the parameters. If true, the call has failed and can be retried. */
    String failureWhen() default "";

    /** See {@link Idempotent#store}. The operation's tokens are kept there too. */
    String store() default "";

    /** False keeps a JDBC record out of the transaction and under a lease, for slow outside calls. */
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
