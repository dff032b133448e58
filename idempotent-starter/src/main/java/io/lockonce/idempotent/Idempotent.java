package io.lockonce.idempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method once for each key. A duplicate waits for the first call and gets its result, and a call that
 * fails can be retried. {@link IdempotencyTemplate} has the full contract.
 *
 * <p>A method that returns a {@code CompletionStage}, a {@code CompletableFuture} or a {@code Mono}, or is a suspending
 * function, holds its record under a lease until its work has completed, and cancelling does not stop that work. It can
 * neither have a transaction nor be called in one, and on the JDBC store needs {@code transactional = false}.
 *
 * <p>A call through {@code this} would skip it, so it fails start-up, unless the caller is already the same operation
 * or the call is marked with {@link io.lockonce.support.DirectCall}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface Idempotent {

    /** Names the operation in its records. Changing it forgets them. */
    String name();

    /**
     * A SpEL expression for a business key or message id, of up to 1,024 bytes. On a Spring MVC or WebFlux handler
     * it can be left out: the key is then the {@code Idempotency-Key} header, and belongs to the user who sent it.
     */
    String key() default "";

    /**
     * Whether a request must have the {@code Idempotency-Key} header. If false, one without it runs as if this
     * annotation were not there, and its {@linkplain IdempotentCall steps} are not recorded. An empty or malformed
     * header is still refused. False is only for an HTTP handler that has no {@link #key}.
     */
    boolean required() default true;

    /**
     * How long a completed call is remembered: {@code 7d}, {@code PT12H}, {@code forever} or <code>${...}</code>. The
     * default is {@code lockonce.idempotent.retention}, or else 8 days with a {@link #key} and 24 hours without.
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

    /**
     * Where the records are kept: {@code jdbc}, {@code redis}, {@code local} or <code>${...}</code>. The default is
     * {@code lockonce.idempotent.store}. All methods with one {@link #name} must have the same store, and changing it
     * forgets their records.
     */
    String store() default "";

    /** False keeps a JDBC record out of the transaction and under a lease, for slow outside calls. */
    boolean transactional() default true;

    /** Under a lease, what to do after a call that may or may not have taken effect. */
    UnknownOutcome onUnknownOutcome() default UnknownOutcome.RETRY;

    /**
     * Under {@link UnknownOutcome#REJECT}, the exceptions which show that the call has had no effect, so that it can be
     * tried again. They match what the method throws and its subclasses, but not its causes.
     */
    Class<? extends Throwable>[] retryFor() default {};

    /**
     * The business exceptions, such as a declined card, that complete the call. Its transaction is rolled back as
     * usual, and a duplicate gets an exception with the same class, message and fields, but no cause. A step records
     * them too. They match as {@link #retryFor} does, which wins if both match.
     */
    Class<? extends Throwable>[] recordFor() default {};

    /** Whether callers with no known user are served. Their requests are then told apart by their credentials. */
    boolean anonymous() default false;

    /**
     * Whether the {@link #key} belongs to no user or tenant, as a payment's id does for a buyer's poll and a provider's
     * callback. Whoever can call the method with the key and the payload then gets the result.
     */
    boolean shared() default false;

    /** Whether a duplicate gets the first call's result or an exception. */
    OnDuplicate onDuplicate() default OnDuplicate.REPLAY;

    /**
     * What the end user reads if the call is rejected as a duplicate, or the first call is still running. It is a
     * sentence, or a code of the application's {@code MessageSource} such as <code>{order.repeated}</code>. Other
     * errors keep their own texts. See {@link IdempotencyException#getLocalizedMessage()}.
     */
    String message() default "";
}
