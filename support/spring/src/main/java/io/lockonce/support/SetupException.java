package io.lockonce.support;

/** An annotation or a setting cannot work as written. It stops the application from starting. */
public class SetupException extends IllegalStateException {

    private static final long serialVersionUID = 1;

    private final String problem;
    private final String action;

    /** Creates the exception from a sentence on what is wrong and one on what to change. */
    public SetupException(String problem, String action) {
        super(problem + " " + action);
        this.problem = problem;
        this.action = action;
    }

    /** Returns what is wrong. */
    public String problem() {
        return problem;
    }

    /** Returns what to change. */
    public String action() {
        return action;
    }
}
