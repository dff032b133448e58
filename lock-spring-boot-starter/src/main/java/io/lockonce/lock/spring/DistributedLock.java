package io.lockonce.lock.spring;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method under a lock, as {@link LockTemplate#execute} does. It also works on an interface's method
 * and as a meta-annotation. A call through {@code this} would skip the lock, so it fails start-up, unless the caller
 * already has the same lock or the call is marked with {@link io.lockonce.support.DirectCall}.
 *
 * <p>The lock is {@code name:key}, or whichever of the two is given; with neither, it is the class and method name.
 * Methods that name the same lock exclude each other. It is taken before the method's transaction begins, and held
 * until that transaction, or the caller's, has completed.
 *
 * <p>A method that returns a {@code CompletionStage} or {@code CompletableFuture} waits on the caller's thread, and
 * holds the lock until its stage completes. One that returns a {@code Mono}, {@code Flux} or other publisher, or is
 * a Kotlin {@code suspend} function, takes the lock for each subscription without blocking, and holds it until the
 * work completes, fails or is cancelled. Neither kind re-enters a thread's lock.
 *
 * <p>Start-up fails if an attribute is wrong, contradicts another or needs more than the backend has, if a proxy
 * cannot intercept the method, or if the method returns any other kind of unfinished work.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface DistributedLock {

    /** The fixed part of the lock's key. It may contain <code>${...}</code>. */
    String name() default "";

    /**
     * A SpEL expression for the part that varies, over the parameters ({@code #order.id}, {@code #p0}) and beans
     * ({@code @tenants.current()}). If its value, or a value joined into it, is null, blank or an object with no
     * value-based text, the call fails with an {@link IllegalArgumentException}. A collection, such as
     * <code>{#from, #to}</code>, locks up to 1,000 keys, all or none.
     */
    String key() default "";

    /**
     * How long to wait for the lock: {@code 0}, {@code 5s}, {@code PT5S}, {@code forever} or <code>${...}</code>. The
     * default is {@code lockonce.lock.wait-time}.
     */
    String waitTime() default "";

    /**
     * How long the lock outlives a holder that has died. It does not limit a live one. The default is {@code
     * lockonce.lock.lease-time}.
     */
    String leaseTime() default "";

    /** The backend's name, or <code>${...}</code>. The default is {@code lockonce.lock.backend}. */
    String backend() default "";

    /** What to do if the lock stays taken for the whole wait. A store that cannot answer is always an exception. */
    OnTimeout onTimeout() default OnTimeout.DEFAULT;

    /**
     * For {@link OnTimeout#FALLBACK}, the name of a method of the same bean. It takes the same parameters, optionally
     * followed by the {@link LockTimeoutException}, and returns the same type.
     */
    String fallback() default "";

    /** See {@link LockRequest#lockingReads(boolean)}. */
    boolean lockingReads() default false;

    /** See {@link LockRequest#mode(LockMode)}. */
    LockMode mode() default LockMode.WRITE;

    /** How many may hold the lock at once. See {@link LockRequest#permits(int)}. */
    int permits() default 1;

    /**
     * Splits the key into this many locks, up to 1,000. It needs exactly one of {@link #segmentBy}, {@link
     * #anySegment} and {@link #allSegments}.
     */
    int segments() default 0;

    /**
     * A SpEL expression, as for {@link #key}, whose hash picks the segment. {@link LockHandle#segment} tells which.
     */
    String segmentBy() default "";

    /**
     * Takes whichever segment is free, as {@link LockTemplate#executeOnAnySegment} does. The method must return an
     * {@code Optional}. While that is empty, it is called again on another segment, until every one has said so.
     */
    boolean anySegment() default false;

    /** Takes every segment. */
    boolean allSegments() default false;

    /**
     * Keeps the lock taken for this long after the work began, even if the JVM exits. A call that finds it taken
     * does not wait, and is skipped. A {@code @Scheduled} method must state it: longer than the fleet's clocks
     * differ, and shorter than the time between two runs.
     */
    String minHold() default "";

    /** Ends renewal this long after the work began. Work that is still running loses the lock. */
    String maxHold() default "";

    /**
     * What the end user reads if the lock stays taken for the whole wait. It is a sentence, or a code of the
     * application's {@code MessageSource} such as <code>{stock.busy}</code>. Other errors keep their own texts. See
     * {@link LockTimeoutException#getLocalizedMessage()}.
     */
    String message() default "";
}
