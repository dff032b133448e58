package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.ConflictingTransitionException;
import io.lockonce.idempotent.EarlyTransitionException;
import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.Verdict;
import io.lockonce.internal.Keys;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Moves a row to a state. */
final class Transition<S> extends RowChange {
    private final StateMachine<S> machine;
    private final Map<Object, S> states;
    private final S target;

    Transition(Table table, TransitionRequest.Settings<S> asked) {
        super(new RowValue(
                table,
                table.column(asked.machine().storage().stateColumn()),
                asked.machine().storage().idColumn(),
                asked.id(),
                asked.conditions()));
        machine = asked.machine();
        states = statesByValue(machine, rowValue.column);
        target = asked.to();
        requireUniqueId(machine, table);
        if (!asked.deduplicated() && machine.leadsTo(target, target)) {
            throw new IllegalArgumentException(machine + " can return to " + target + ", so the state alone cannot tell"
                    + " a repeat from the next round. Add a key or a version: @Idempotent or @IdempotentVersion on the"
                    + " method, or around a request that is deduplicated().");
        }
    }

    static <S> boolean startsWithNoRow(StateMachine<S> machine) {
        return machine.storage().values().keySet().stream()
                .anyMatch(state -> machine.judgeNoRow(state).isPresent());
    }

    /** Throws an {@link IllegalArgumentException} if the machine inserts rows, and an id could get two. */
    static void requireUniqueId(StateMachine<?> machine, Table table) {
        Column id = table.column(machine.storage().idColumn());
        if (startsWithNoRow(machine)
                && !table.keepsUnique(id, table.column(machine.storage().stateColumn()))) {
            throw new IllegalArgumentException(machine + " starts with no row, but nothing keeps " + table.sql()
                    + " from getting two rows for one id. Create a unique index on " + id.name()
                    + ", together with the tenant if tenants can use the same id.");
        }
    }

    /** Returns the states by what the column holds, or throws an {@link IllegalArgumentException} if it cannot. */
    static <S> Map<Object, S> statesByValue(StateMachine<S> machine, Column column) {
        Map<Object, S> states = new HashMap<>();
        try {
            machine.storage().values().forEach((state, value) -> states.put(column.convert(value), state));
        } catch (IdempotencyKeyException e) {
            throw new IllegalArgumentException(e.getMessage() + " Say with storedAs what it holds for each state.", e);
        }
        return states;
    }

    @Override
    Optional<String> guard() {
        return startsWithNoRow(machine) ? Optional.of(rowValue.identity()) : Optional.empty();
    }

    @Override
    Optional<String> declaredVersion() {
        return machine.versionColumn();
    }

    @Override
    boolean insertsRow() {
        return machine.judgeNoRow(target).isPresent();
    }

    /** A deleted row does not start again, or a late event would be applied a second time. */
    @Override
    Verdict judgeMissing(RowValue.@Nullable Row deleted) {
        return machine.judgeNoRow(target).filter(any -> deleted == null).orElseGet(() -> super.judgeMissing(deleted));
    }

    @Override
    void noRowIsLeft() {
        if (startsWithNoRow(machine)) {
            throw new IllegalStateException(rowValue + " does not exist after the work, so a late event would start it"
                    + " again. Keep the row, and delete it when no event can come any more.");
        }
    }

    @Override
    Verdict judge(@Nullable Object value) {
        S current = states.get(value);
        if (current == null) {
            throw new ConflictingTransitionException(rowValue + " cannot become " + target + ": its state "
                    + Keys.quote(String.valueOf(value)) + " is in none of the transitions.");
        }
        Verdict verdict = machine.judge(current, target);
        return switch (verdict) {
            case EARLY ->
                throw new EarlyTransitionException(
                        rowValue + " is " + current + ", and cannot become " + target + " yet.");
            case CONFLICT ->
                throw new ConflictingTransitionException(
                        rowValue + " is " + current + ", and can no longer become " + target + ".");
            default -> verdict;
        };
    }

    @Override
    boolean standsFor(Object property, Object stored) {
        return (property instanceof Enum<?> && states.containsValue(property))
                ? property.equals(states.get(stored))
                : super.standsFor(property, stored);
    }

    @Override
    Object finalValue(@Nullable Object before, @Nullable Object after) {
        if (Objects.equals(before, after)) {
            return rowValue.column.convert(
                    Objects.requireNonNull(machine.storage().values().get(target)));
        }
        S written = states.get(after);
        if (after == null || written == null || !(written.equals(target) || machine.leadsTo(target, written))) {
            throw new IllegalStateException(rowValue + " was to become " + target + ", but the work made it "
                    + Keys.quote(String.valueOf(after)) + ". Did it save an object that was read earlier?");
        }
        return after;
    }
}
