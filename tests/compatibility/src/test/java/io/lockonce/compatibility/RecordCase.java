package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;

/**
 * A call that the release makes, and what later requests must get once its record is in the store.
 *
 * @param tokenFor the operation that a token is issued for, if the call needs one
 */
record RecordCase(String name, State state, String tokenFor, Request first, List<Step> steps) {

    /** How far the release got with the call. */
    enum State {
        NOT_CALLED,
        RUNNING,
        LAPSED,
        COMPLETED
    }

    enum Effect {
        REPLAYS,
        RUNS,
        ANSWERS
    }

    record Step(Request request, Effect effect, String body) {}

    static RecordCase of(String name, State state, Request first) {
        return new RecordCase(name, state, null, first, List.of());
    }

    /** Returns a case whose call has completed, and is replayed when it is repeated. */
    static RecordCase replayed(String name, Request first) {
        return of(name, State.COMPLETED, first).replays(first);
    }

    RecordCase withTokenFor(String operation) {
        return new RecordCase(name, state, operation, first, steps);
    }

    /** The request gets the answer of the last run. */
    RecordCase replays(Request request) {
        return then(new Step(request, Effect.REPLAYS, null));
    }

    RecordCase runs(Request request) {
        return then(new Step(request, Effect.RUNS, null));
    }

    RecordCase conflicts(Request request) {
        return answers(request, "IdempotencyConflictException");
    }

    RecordCase answers(Request request, String body) {
        return then(new Step(request, Effect.ANSWERS, body));
    }

    private RecordCase then(Step step) {
        List<Step> more = new ArrayList<>(steps);
        more.add(step);
        return new RecordCase(name, state, tokenFor, first, more);
    }

    void check(Node node, Fixture fixture) {
        Answer last = fixture.answer();
        for (Step step : steps) {
            String what = name + ": " + step;
            long before = node.runs();
            HttpResponse<byte[]> response =
                    node.exchange(step.request().token(fixture.token())).join();
            Answer answer = Answer.of(response);
            assertThat(node.runs() - before)
                    .as("runs of %s, which got %s", what, answer)
                    .isEqualTo(step.effect() == Effect.RUNS ? 1 : 0);
            switch (step.effect()) {
                case RUNS -> last = answer.succeeded();
                case ANSWERS -> assertThat(answer.body()).as(what).isEqualTo(step.body());
                case REPLAYS -> {
                    assertThat(answer).as(what).isEqualTo(last);
                    if (step.request().path().startsWith("/handlers/")) {
                        assertThat(response.headers().firstValue("Idempotent-Replayed"))
                                .as(what)
                                .contains("true");
                    }
                }
            }
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
