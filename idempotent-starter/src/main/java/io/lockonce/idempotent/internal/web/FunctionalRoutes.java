package io.lockonce.idempotent.internal.web;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.RequestMethod;

/** Collects functional routes from the text of their predicates, which is alike in Spring MVC and WebFlux. */
public class FunctionalRoutes {

    private static final Pattern PATH = Pattern.compile("(?<![^\\s(])/[^\\s()]*");

    private final Deque<String> nested = new ArrayDeque<>();
    private final List<Mapping> found = new ArrayList<>();

    /** Returns the routes that name a path. */
    public final List<Mapping> found() {
        return found;
    }

    /** Notes a predicate that applies to the routes up to {@link #leave}. */
    protected final void enter(Object predicate) {
        nested.addLast(predicate.toString());
    }

    /** Ends the innermost predicate. */
    protected final void leave() {
        nested.removeLast();
    }

    /** Notes a route. */
    protected final void add(Object predicate) {
        enter(predicate);
        List<String> patterns = List.of("");
        for (String text : nested) {
            List<String> paths =
                    PATH.matcher(text).results().map(MatchResult::group).toList();
            if (!paths.isEmpty()) {
                patterns = patterns.stream()
                        .flatMap(outer -> paths.stream().map(outer::concat))
                        .toList();
            }
        }
        List<String> words = List.of(String.join(" ", nested).split("[\\s()\\[\\],]+"));
        Set<RequestMethod> methods = Stream.of(RequestMethod.values())
                .filter(method -> words.contains(method.name()))
                .collect(Collectors.toSet());
        Mapping.allOf(methods, patterns.stream().filter(pattern -> !pattern.isEmpty()), null)
                .forEach(found::add);
        leave();
    }
}
