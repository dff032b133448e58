package io.lockonce.support;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** An annotation or a setting cannot work as written. It stops the application from starting. */
public class SetupException extends IllegalStateException {

    private static final long serialVersionUID = 1;

    private final String problem;
    private final String action;

    /** Empty unless this stands for several problems. */
    private final SetupException[] parts;

    /** Creates the exception from a sentence on what is wrong and one on what to change. */
    public SetupException(String problem, String action) {
        this(problem, " ", action, List.of());
    }

    private SetupException(String problem, String separator, String action, List<SetupException> parts) {
        super(problem + separator + action);
        this.problem = problem;
        this.action = action;
        this.parts = parts.toArray(SetupException[]::new);
    }

    /**
     * Returns the only problem, or one exception whose message numbers them all, each with its cure.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static SetupException of(List<SetupException> problems) {
        List<SetupException> all =
                problems.stream().flatMap(each -> each.all().stream()).toList();
        if (all.isEmpty()) {
            throw new IllegalArgumentException("There is no problem to report.");
        } else if (all.size() == 1) {
            return all.get(0);
        }
        String list = IntStream.range(0, all.size())
                .mapToObj(i -> (i + 1) + ". " + all.get(i).problem + "\n   Cure: " + all.get(i).action)
                .collect(Collectors.joining("\n\n"));
        SetupException together = new SetupException(
                "Lockonce has found " + all.size() + " problems.\n\n" + list,
                "\n\n",
                "Apply each cure, and start again.",
                all);
        all.stream().flatMap(each -> Stream.of(each.getSuppressed())).forEach(together::addSuppressed);
        return together;
    }

    /** Returns each problem that this reports, which is only this one unless it comes from {@link #of}. */
    public List<SetupException> all() {
        return parts.length == 0 ? List.of(this) : List.of(parts);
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
