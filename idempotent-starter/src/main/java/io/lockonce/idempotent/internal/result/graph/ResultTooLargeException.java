package io.lockonce.idempotent.internal.result.graph;

/** Writing has reached the size limit. */
public final class ResultTooLargeException extends RuntimeException {

    private static final long serialVersionUID = 1;

    /** Makes the signal, which never reaches the caller. */
    public ResultTooLargeException() {
        super("The result is over lockonce.idempotent.max-result-size", null, false, false);
    }
}
