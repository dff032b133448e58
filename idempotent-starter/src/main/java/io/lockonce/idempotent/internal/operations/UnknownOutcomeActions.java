package io.lockonce.idempotent.internal.operations;

import io.lockonce.idempotent.UnfinishedCall;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.step.UnknownOutcomes;
import io.lockonce.internal.Keys;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The endpoint's list of unknown outcomes. A wrong parameter is an {@link IllegalArgumentException}. */
record UnknownOutcomeActions(UnknownOutcomes outcomes, ResultFormats results) {

    private static final int USUAL_PAGE = 100;

    Map<String, Object> list(
            @Nullable String name, @Nullable String olderThan, @Nullable String after, @Nullable Integer limit) {
        Duration age = olderThan == null ? Duration.ZERO : Durations.parse("olderThan", olderThan);
        int size = Objects.requireNonNullElse(limit, USUAL_PAGE);
        List<UnfinishedCall> calls = outcomes.list(name, age, after, size);
        Map<String, Object> page = new LinkedHashMap<>();
        page.put("calls", calls.stream().map(UnknownOutcomeActions::describe).toList());
        if (calls.size() == size) {
            page.put("next", calls.get(size - 1).id());
        }
        return page;
    }

    /** Throws an {@link IllegalStateException} if the call is no longer as it was listed. */
    Map<String, Object> resolve(
            @Nullable String id, @Nullable String action, @Nullable String step, @Nullable String result, String by) {
        if (id == null || action == null) {
            throw new IllegalArgumentException("The parameter " + (id == null ? "id" : "action") + " is missing.");
        }
        String kind = action.strip().toLowerCase(Locale.ROOT);
        Assert.isTrue(
                kind.matches("(complete|forget)(-step)?"),
                () -> "The action " + Keys.quote(action)
                        + " is none of complete-step, forget-step, complete and forget.");
        // Otherwise a step's result could be taken for the call's, and the steps after it would never run.
        Assert.isTrue(
                kind.endsWith("-step") == (step != null),
                "The actions complete-step and forget-step need a step, and the others take none.");
        if (kind.startsWith("complete")) {
            outcomes.complete(id, step, results.resolvedByOperator(result), by);
        } else {
            Assert.isNull(result, "A result goes only with the actions complete-step and complete.");
            outcomes.forget(id, step, by);
        }
        return Map.of("id", id, "action", kind);
    }

    private static Map<String, Object> describe(UnfinishedCall call) {
        Map<String, @Nullable Object> all = new LinkedHashMap<>();
        all.put("id", call.id());
        all.put("name", call.operation());
        all.put("key", call.key());
        all.put("tenant", call.caller().tenant());
        all.put("user", call.caller().user());
        all.put("consumerGroup", call.consumerGroup());
        all.put("began", call.began().toString());
        all.put("finishedSteps", call.finishedSteps());
        all.put("unknownStep", call.unknownStep());
        all.put("outgoingKey", call.outgoingKey());
        all.put("blocked", call.blocked());
        all.values().removeIf(Objects::isNull);
        return all;
    }
}
