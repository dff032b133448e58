package io.lockonce.support.messaging.rabbit;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.util.ConcurrentReferenceHashMap;

/**
 * The parts of a pack that a copy has replaced. On a transacted channel, a later part can still requeue the whole pack,
 * and each time those parts would be copied again.
 */
final class ReplacedParts {

    /** Those of the pack that this thread is delivering. */
    private static final ThreadLocal<List<List<?>>> IN_THIS_PACK = ThreadLocal.withInitial(ArrayList::new);

    /** How many of each are in packs that have been requeued. The garbage collector prunes it. */
    private final Map<List<?>, Integer> requeued = new ConcurrentReferenceHashMap<>();

    void add(ReceivedMessage part) {
        IN_THIS_PACK.get().add(part.identity());
    }

    /** Notes that this thread's pack will come again. */
    synchronized void packRequeued() {
        IN_THIS_PACK.get().forEach(part -> requeued.merge(part, 1, Integer::sum));
        packEnded();
    }

    void packEnded() {
        IN_THIS_PACK.remove();
    }

    /** Tells whether a part that has come again has been replaced. Equal parts are counted, so none is lost. */
    synchronized boolean take(ReceivedMessage part) {
        List<?> identity = part.identity();
        Integer count = requeued.remove(identity);
        if (count != null && count > 1) {
            requeued.put(identity, count - 1);
        }
        return count != null;
    }
}
