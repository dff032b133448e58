package io.lockonce.compatibility;

import static io.lockonce.compatibility.Request.lock;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;

/**
 * Locks that one version holds, and what they mean to the other.
 *
 * @param excluded a request that must stay out while they are held
 * @param admitted a request that must get in meanwhile
 */
record LockCase(String name, List<Request> held, Request excluded, Request admitted) {

    static List<LockCase> on(String backend) {
        Request other = lock(backend, "order:43", "exclusive");
        List<LockCase> cases = new ArrayList<>(List.of(
                exclusive("an exclusive lock", lock(backend, "order:42", "exclusive"), other),
                exclusive("a key that needs escaping", lock(backend, ".订单 {7}/8%", "exclusive"), other),
                exclusive("a long key", lock(backend, "long-".repeat(30), "exclusive"), other),
                exclusive("a segment", lock(backend, "stock", "segment"), lock(backend, "stock", "exclusive"))));
        if (backend.equals("redis")) {
            Request annotated = Request.to("/lock/annotated").with("id", 42);
            cases.add(exclusive("an annotated method", annotated, other));
        }
        if (!backend.equals("redlock") && !backend.equals("redisson")) {
            Request reader = lock(backend, "prices", "read");
            Request writer = lock(backend, "rates", "exclusive");
            Request permit = lock(backend, "partner", "permit");
            Request spare = lock(backend, "carrier", "permit");
            cases.add(new LockCase("a reader", List.of(reader), reader.with("shape", "exclusive"), reader));
            cases.add(new LockCase("a writer", List.of(writer), writer.with("shape", "read"), other));
            cases.add(new LockCase("one of two permits", List.of(spare), spare.with("shape", "exclusive"), spare));
            cases.add(new LockCase("both permits", List.of(permit, permit), permit, other));
        }
        return cases;
    }

    private static LockCase exclusive(String name, Request held, Request admitted) {
        return new LockCase(name, List.of(held), held, admitted);
    }

    /** The admitted request goes first, so that the other cannot time out on a connection that is still opening. */
    void checkWhileHeld(Node rival) {
        rival.send(admitted).succeeded();
        long before = rival.runs();
        assertThat(rival.send(excluded.impatient()).body()).as(name).isEqualTo("LockTimeoutException");
        assertThat(rival.runs()).isEqualTo(before);
    }

    @Override
    public String toString() {
        return name;
    }
}
