package io.lockonce.support.selfcall;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.springframework.asm.Handle;
import org.springframework.util.StringUtils;

/** The set of possible contents of a local, a stack slot or a field. */
record Value(Set<Origin> origins) {

    /** Null, or a path that has not been run yet. */
    static final Value NOTHING = new Value(Set.of());

    static final Value UNKNOWN = of(Unknown.VALUE);
    static final Value BEAN = of(new Bean("java/lang/Object"));

    sealed interface Origin {}

    enum Unknown implements Origin {
        VALUE
    }

    /** The bean without its proxy, and the type by which the code that has it knows it. */
    record Bean(String knownAs) implements Origin {}

    /** An argument of the method in which the scan began, or a property of one. */
    record Argument(String path) implements Origin {}

    /** An object whose constructor has not returned. The position is -1 inside that constructor. */
    record Allocation(String type, int position) implements Origin {}

    record Lambda(String method, Handle body, List<Value> captured) implements Origin {}

    /** An object, such as one of an inner class, whose constructor was given the bean. */
    record Holder(String type, Map<String, Value> fields) implements Origin {}

    static Value of(Origin origin) {
        return new Value(Set.of(origin));
    }

    static boolean anyReachesBean(Collection<Value> values) {
        for (Value value : values) {
            if (value.reachesBean()) {
                return true;
            }
        }
        return false;
    }

    boolean reachesBean() {
        for (Origin origin : origins) {
            if (origin instanceof Bean || anyReachesBean(partsOf(origin))) {
                return true;
            }
        }
        return false;
    }

    /** Returns this very value if the other adds nothing to it. */
    Value or(Value other) {
        if (origins.containsAll(other.origins)) {
            return this;
        }
        Set<Origin> both = new LinkedHashSet<>(origins);
        both.addAll(other.origins);
        return new Value(both);
    }

    Value flatMap(Function<Origin, Value> mapping) {
        Value result = NOTHING;
        for (Origin origin : origins) {
            result = result.or(mapping.apply(origin));
        }
        return result;
    }

    /** Returns the path to the one argument that this is, or else an empty string. */
    String path() {
        return origins.size() == 1 && origins.iterator().next() instanceof Argument argument ? argument.path() : "";
    }

    /** Paths are kept short, so that a loop or a recursion along a list comes to an end. */
    Value along(String step) {
        String path = path();
        if (path.isEmpty() || StringUtils.countOccurrencesOf(path, ".") > 3) {
            return origins.isEmpty() ? NOTHING : UNKNOWN;
        }
        return of(new Argument(path + step));
    }

    /** Returns the value with its method arguments made unknown, for use in another method. */
    Value withoutArguments() {
        return flatMap(origin -> {
            if (origin instanceof Lambda lambda) {
                List<Value> captured =
                        lambda.captured().stream().map(Value::withoutArguments).toList();
                return of(new Lambda(lambda.method(), lambda.body(), captured));
            } else if (origin instanceof Holder holder) {
                Map<String, Value> fields = new HashMap<>(holder.fields());
                fields.replaceAll((name, value) -> value.withoutArguments());
                return of(new Holder(holder.type(), fields));
            }
            return origin instanceof Argument ? UNKNOWN : of(origin);
        });
    }

    Value knownAs(String type) {
        return flatMap(origin -> of(origin instanceof Bean ? new Bean(type) : origin));
    }

    Value withoutBean() {
        return flatMap(origin -> origin instanceof Bean ? UNKNOWN : of(origin));
    }

    int nesting() {
        int deepest = 0;
        for (Origin origin : origins) {
            for (Value part : partsOf(origin)) {
                deepest = Math.max(deepest, part.nesting() + 1);
            }
        }
        return deepest;
    }

    private static Collection<Value> partsOf(Origin origin) {
        if (origin instanceof Lambda lambda) {
            return lambda.captured();
        }
        return origin instanceof Holder holder ? holder.fields().values() : List.of();
    }
}
