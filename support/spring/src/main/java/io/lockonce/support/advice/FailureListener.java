package io.lockonce.support.advice;

/**
 * An entry of a subscriber context, which reactive advice tells of each failure before it signals that. WebFlux has no
 * other way to see the error of a {@code Mono<Void>} handler before an exception handler gets it.
 */
@FunctionalInterface
public interface FailureListener {

    /** Notes the failure, which may or may not be Lockonce's. */
    void failed(Throwable failure);
}
