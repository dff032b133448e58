package io.lockonce.idempotent;

import io.lockonce.internal.Keys;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The states of a table's rows, and the transitions between them. It is immutable. As a bean it can be named by
 * {@link IdempotentTransition}, and is checked against the database at start-up.
 *
 * @param <S> the states: an enum, {@code String} or {@code Integer}
 */
public final class StateMachine<S> {
    /**
     * Where a machine's states are kept.
     *
     * @param values each state, with what the column holds for it
     * @param conditions what a row must have besides its id
     * @param <S> the states
     */
    public record Storage<S>(
            String table,
            String idColumn,
            String stateColumn,
            Map<S, Object> values,
            Map<String, @Nullable Object> conditions) {}

    private final String name;
    private final Storage<S> storage;
    private final StateGraph<S> graph;
    private final Map<S, Verdict> fromNoRow;
    private final @Nullable String versionColumn;

    private StateMachine(Builder<S> builder, Storage<S> storage, StateGraph<S> graph) {
        name = builder.name;
        fromNoRow = Map.copyOf(builder.fromNoRow);
        versionColumn = builder.versionColumn;
        this.storage = storage;
        this.graph = graph;
    }

    /** Begins a machine with this name, over states of this type. */
    public static <S> Builder<S> builder(String name, Class<S> stateType) {
        if (!stateType.isEnum() && stateType != String.class && stateType != Integer.class) {
            throw new IllegalArgumentException("States are enums, strings or integers, not " + stateType + ".");
        }
        return new Builder<>(Keys.requireValid("machine's name", name));
    }

    /** Returns the name that annotations know it by. */
    public String name() {
        return name;
    }

    /** Returns where the states are kept. */
    public Storage<S> storage() {
        return storage;
    }

    /** Returns the column that was named with {@link Builder#versionColumn}. */
    public Optional<String> versionColumn() {
        return Optional.ofNullable(versionColumn);
    }

    /**
     * Returns the state that is this value, or that has its text in any letter case.
     *
     * @throws IllegalArgumentException if no transition has such a state
     */
    public S state(@Nullable Object value) {
        Set<S> states = storage.values().keySet();
        String text = value == null ? null : text(value);
        return states.stream()
                .filter(state -> text(state).equals(text))
                .findFirst()
                .or(() -> states.stream()
                        .filter(state -> text(state).equalsIgnoreCase(text))
                        .findFirst())
                .orElseThrow(() -> new IllegalArgumentException(this + " has no state "
                        + (text == null ? null : Keys.quote(text)) + ". Its states are " + states + "."));
    }

    /** Judges an event that leads to {@code target}, for a row in the state {@code current}. */
    public Verdict judge(S current, S target) {
        return graph.judge(state(current), state(target));
    }

    /**
     * Judges an event that leads to {@code target} and finds no row: {@link Verdict#APPLY}, {@link Verdict#REMEMBERED},
     * or nothing if it needs a row.
     */
    public Optional<Verdict> judgeNoRow(S target) {
        return Optional.ofNullable(fromNoRow.get(state(target)));
    }

    /** Tells whether one or more transitions lead from one state to the other. A state on a cycle leads to itself. */
    public boolean leadsTo(S from, S to) {
        return graph.leadsTo(from, to);
    }

    @Override
    public String toString() {
        return "The state machine " + Keys.quote(name);
    }

    private static String text(Object state) {
        return state instanceof Enum<?> constant ? constant.name() : state.toString();
    }

    /**
     * Collects a machine's definition.
     *
     * @param <S> the states
     */
    public static final class Builder<S> {
        private final String name;
        private final Map<S, Set<S>> next = new LinkedHashMap<>();
        private final Set<S> starts = new HashSet<>();
        private final Map<S, Verdict> fromNoRow = new HashMap<>();
        private Map<String, @Nullable Object> conditions = Map.of();
        private Function<? super S, ?> storedAs = StateMachine::text;
        private String table = "";
        private String idColumn = "id";
        private String stateColumn = "status";
        private @Nullable String versionColumn;

        private Builder(String name) {
            this.name = name;
        }

        /** Sets the table, which is required and must have a primary key. It may have a schema before it. */
        public Builder<S> table(String table) {
            this.table = table;
            return this;
        }

        /** Sets the column by which events name a row. The default is {@code id}. */
        public Builder<S> idColumn(String idColumn) {
            this.idColumn = idColumn;
            return this;
        }

        /** Sets the column that holds the state. The default is {@code status}. */
        public Builder<S> stateColumn(String stateColumn) {
            this.stateColumn = stateColumn;
            return this;
        }

        /**
         * Names a number or timestamp column that each transition raises, for an optimistic lock in plain SQL. The
         * {@code @Version} of JPA or MyBatis-Plus is raised without this.
         */
        public Builder<S> versionColumn(String versionColumn) {
            this.versionColumn = Objects.requireNonNull(versionColumn);
            return this;
        }

        /** Allows a transition. */
        public Builder<S> allow(S from, S to) {
            next.computeIfAbsent(Objects.requireNonNull(from), any -> new HashSet<>())
                    .add(Objects.requireNonNull(to));
            next.putIfAbsent(to, new HashSet<>());
            return this;
        }

        /**
         * Says that rows can be created in this state, as they can in any to which no transition leads. Such a row has
         * not been through the states before it, so events for those are conflicts, not late.
         */
        public Builder<S> startsAt(S state) {
            starts.add(state);
            next.putIfAbsent(Objects.requireNonNull(state), new HashSet<>());
            return this;
        }

        /**
         * Lets an event for this state run when there is no row yet, as the try of a TCC transaction does. Unless the
         * work inserts the row, Lockonce does: with the id, the state, and the values of the conditions. Its other
         * columns must then be nullable or have defaults. Calls for one id take turns through Lockonce's own table.
         */
        public Builder<S> allowFromNoRow(S to) {
            return fromNoRow(to, Verdict.APPLY);
        }

        /**
         * Makes an event for this state skip its work when there is no row yet, as a cancel that overtakes its try
         * must. Lockonce inserts the row in this state, as for {@link #allowFromNoRow}, so that events for the states
         * before it are conflicts from then on.
         */
        public Builder<S> rememberFromNoRow(S to) {
            return fromNoRow(to, Verdict.REMEMBERED);
        }

        /** Sets what the column holds for a state, such as {@code Status::code}. By default it is the state's name. */
        public Builder<S> storedAs(Function<? super S, ?> value) {
            storedAs = value;
            return this;
        }

        /** Adds a condition that every row must meet, such as {@code where("deleted", false)}. Null means IS NULL. */
        public Builder<S> where(String column, @Nullable Object value) {
            conditions = Conditions.plus(conditions, column, value);
            return this;
        }

        /**
         * Returns the machine.
         *
         * @throws IllegalArgumentException if it is incomplete, or has a state that no row could reach
         */
        public StateMachine<S> build() {
            require(!table.isBlank(), "has no table.");
            require(
                    !fromNoRow.isEmpty() || next.values().stream().anyMatch(targets -> !targets.isEmpty()),
                    "allows no transition.");
            Map<S, Object> values = new LinkedHashMap<>();
            Map<S, Set<S>> edges = new HashMap<>();
            Set<S> initial = new HashSet<>(next.keySet());
            next.forEach((state, targets) -> {
                Object value = storedAs.apply(state);
                require(
                        value != null && !values.containsValue(value),
                        "has no stored value of its own for " + state + ".");
                values.put(state, value);
                edges.put(state, Set.copyOf(targets));
                initial.removeAll(targets);
            });
            initial.addAll(starts);
            StateGraph<S> graph = new StateGraph<>(edges, initial);
            Set<S> unreached = new LinkedHashSet<>(next.keySet());
            unreached.removeAll(graph.reachable(initial, null));
            require(unreached.isEmpty(), "has no way into " + unreached + ". Say with startsAt where rows begin.");
            return new StateMachine<>(
                    this,
                    new Storage<>(table, idColumn, stateColumn, Collections.unmodifiableMap(values), conditions),
                    graph);
        }

        private Builder<S> fromNoRow(S to, Verdict verdict) {
            require(
                    fromNoRow.getOrDefault(to, verdict) == verdict,
                    "cannot both allow and only remember " + to + " from no row.");
            fromNoRow.put(to, verdict);
            return startsAt(to);
        }

        private void require(boolean condition, String problem) {
            if (!condition) {
                throw new IllegalArgumentException("The state machine " + Keys.quote(name) + " " + problem);
            }
        }
    }
}
