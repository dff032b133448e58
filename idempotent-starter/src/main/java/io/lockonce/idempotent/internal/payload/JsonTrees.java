package io.lockonce.idempotent.internal.payload;

import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.result.DefaultCodec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns a Jackson tree into what the codec reads from its JSON, which is what stored digests are made of. Writing a
 * tree out and reading it back takes several times its memory, and exponential time if its nodes are shared. So a large
 * one is viewed in place, wherever it is known what the codec would read.
 */
final class JsonTrees {

    private JsonTrees() {}

    static @Nullable Object contentOf(Object tree, PayloadWalk walk) throws Exception {
        JsonNodes nodes = JsonNodes.of(tree);
        if (!fits(nodes, tree, 0, new PayloadSize(), PayloadSize.LITTLE_WORK)) {
            if (readsPlainValues(walk.json)) {
                return new JsonViews(nodes, walk).of(tree);
            }
            // Throws, before anything is written, if the copy would be over a limit.
            fits(nodes, tree, 0, new PayloadSize(), Long.MAX_VALUE);
        }
        return walk.json.read(tree.toString(), Object.class);
    }

    /** An application's codec may trim texts. A module on the class path, such as Scala's, may have its own maps. */
    private static boolean readsPlainValues(ResultCodec json) throws Exception {
        return json instanceof DefaultCodec
                && json.read("[{}]", Object.class) instanceof ArrayList<?> list
                && list.get(0) instanceof LinkedHashMap<?, ?>;
    }

    /** Adds a node to the size, and stops once that is over {@code maxWork}. */
    private static boolean fits(JsonNodes nodes, Object node, int depth, PayloadSize size, long maxWork) {
        size.addValues(1);
        PayloadSize.requireDepth(depth);
        if (size.work() > maxWork) {
            return false;
        }
        var properties = nodes.propertiesOf(node);
        if (properties != null) {
            for (Map.Entry<String, ?> property : properties) {
                size.addLengthOf(property.getKey());
                if (!fits(nodes, property.getValue(), depth + 1, size, maxWork)) {
                    return false;
                }
            }
        } else if (nodes.lengthOf(node) >= 0) {
            for (Object element : (Iterable<?>) node) {
                if (!fits(nodes, element, depth + 1, size, maxWork)) {
                    return false;
                }
            }
        } else {
            Object value = nodes.valueOf(node);
            if (value != null) {
                size.addLengthOf(value);
            }
        }
        return size.work() <= maxWork;
    }
}
