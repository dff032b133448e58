package io.lockonce.support.check;

import io.lockonce.support.SetupException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.core.NestedExceptionUtils;

/** Runs checks that do not depend on each other, and reports all of their failures together. */
public final class SetupProblems {

    private static final int MAX_CAUSES = 64;

    /** By message, because one wrong setting fails every check that needs it. */
    private final Map<String, SetupException> found = new LinkedHashMap<>();

    /** Failures that name no cure, such as a database that is down. */
    private final Map<String, RuntimeException> others = new LinkedHashMap<>();

    /** Runs every check, and then throws what they have found. */
    public static void checkAll(Runnable... checks) {
        SetupProblems problems = new SetupProblems();
        Stream.of(checks).forEach(problems::attempt);
        problems.throwIfAny();
    }

    /** Returns the value. If a bean that it needs cannot be created, it throws the problem behind that. */
    public static <T> T unwrapping(Supplier<T> value) {
        try {
            return value.get();
        } catch (RuntimeException failure) {
            SetupProblems problems = new SetupProblems();
            problems.add(failure);
            problems.throwIfAny();
            throw failure;
        }
    }

    /** Runs the check, and keeps its failure. */
    public void attempt(Runnable check) {
        try {
            check.run();
        } catch (RuntimeException failure) {
            add(failure);
        }
    }

    synchronized boolean hasAny() {
        return !found.isEmpty() || !others.isEmpty();
    }

    synchronized List<SetupException> found() {
        return List.copyOf(found.values());
    }

    synchronized void add(RuntimeException failure) {
        for (Throwable cause : Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .toList()) {
            SetupException known = cause instanceof SetupException own ? own : null;
            if (cause instanceof BindException unread
                    && unread.getName().toString().startsWith("lockonce")) {
                known = new SetupException(
                        "The setting " + unread.getName() + " cannot be read: " + rootMessage(unread) + ".",
                        "Correct its value, or remove it to get the default.");
            }
            if (known != null) {
                known.all().forEach(each -> found.putIfAbsent(String.valueOf(each.getMessage()), each));
                return;
            }
        }
        others.putIfAbsent(rootMessage(failure), failure);
    }

    /**
     * Throws one {@link SetupException} for all problems. A failure of another kind that has no such company is thrown
     * as it is, so that Spring Boot's own analysis applies.
     */
    public synchronized void throwIfAny() {
        if (found.isEmpty() && others.size() == 1) {
            throw others.values().iterator().next();
        }
        List<SetupException> all = new ArrayList<>(found.values());
        others.forEach((message, failure) -> {
            SetupException unexplained = new SetupException(
                    "A check failed with " + NestedExceptionUtils.getMostSpecificCause(failure),
                    "Remove that cause, and start again.");
            unexplained.addSuppressed(failure);
            all.add(unexplained);
        });
        if (!all.isEmpty()) {
            throw SetupException.of(all);
        }
    }

    private static String rootMessage(Throwable failure) {
        return String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
    }
}
