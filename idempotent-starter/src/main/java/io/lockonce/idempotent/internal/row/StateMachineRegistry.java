package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.internal.Keys;
import io.lockonce.support.SetupException;
import io.lockonce.support.check.SetupProblems;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.ObjectProvider;

/** The application's state machines. Those that no annotation names are checked on the default database. */
public final class StateMachineRegistry {
    private final ObjectProvider<StateMachine<?>> beans;
    private final RowChangeExecutor executor;
    private final Set<String> named = ConcurrentHashMap.newKeySet();

    StateMachineRegistry(ObjectProvider<StateMachine<?>> beans, RowChangeExecutor executor) {
        this.beans = beans;
        this.executor = executor;
    }

    /**
     * Returns the machine, or throws an {@link IllegalArgumentException}. The caller must check it against its table.
     */
    StateMachine<?> named(String name) {
        List<StateMachine<?>> found =
                beans.stream().filter(each -> each.name().equals(name)).toList();
        if (found.size() != 1) {
            throw new IllegalArgumentException(
                    "There must be one StateMachine bean named " + Keys.quote(name) + ". The machines are "
                            + beans.stream().map(StateMachine::name).toList() + ".");
        }
        named.add(name);
        return found.get(0);
    }

    /** Checks the machines that no annotation has named. */
    public void check(SetupProblems problems) {
        for (StateMachine<?> machine : beans) {
            if (!named.contains(machine.name())) {
                problems.attempt(() -> check(machine));
            }
        }
    }

    private void check(StateMachine<?> machine) {
        try {
            executor.check(machine, executor.plan(null, null), List.of());
        } catch (IllegalArgumentException | IdempotencyKeyException e) {
            throw new SetupException(machine + " does not fit its table.", String.valueOf(e.getMessage()));
        }
    }
}
