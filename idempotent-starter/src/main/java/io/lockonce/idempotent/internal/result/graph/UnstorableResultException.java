package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.InvocationTargetException;
import org.jspecify.annotations.Nullable;

/** A value cannot be stored so that a duplicate would get the same. The message names the cause and a cure. */
public final class UnstorableResultException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final String path;
    private final String problem;
    private final String cure;

    /**
     * Creates the exception.
     *
     * @param problem what follows the name of the offending part in a sentence, such as "is a thread"
     */
    public UnstorableResultException(String problem, String cure) {
        this("A part of it", problem, cure, null);
    }

    UnstorableResultException(String path, String problem, String cure, @Nullable Throwable cause) {
        super(path + " " + problem + ". " + cure, cause);
        this.path = path;
        this.problem = problem;
        this.cure = cure;
    }

    /** Returns what follows the name of the offending part in a sentence. */
    public String problem() {
        return problem;
    }

    /** Returns the offending part and its problem, with no full stop. */
    public String finding() {
        return path + " " + problem;
    }

    /** Returns a sentence that says what to change. */
    public String cure() {
        return cure;
    }

    /** Returns what went wrong with a part, which has this path, as an exception that names the part. */
    static UnstorableResultException at(String path, String doing, Throwable thrown) {
        if (thrown instanceof UnstorableResultException known) {
            return new UnstorableResultException(path, known.problem, known.cure, known.getCause());
        }
        Throwable cause = thrown instanceof InvocationTargetException call ? call.getCause() : thrown;
        return new UnstorableResultException(path, "cannot be " + doing, ShapeRegistry.RETURN_DATA, cause);
    }
}
