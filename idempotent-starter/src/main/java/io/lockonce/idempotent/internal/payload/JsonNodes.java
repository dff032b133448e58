package io.lockonce.idempotent.internal.payload;

import io.lockonce.support.advice.Supertypes;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the nodes of one version of Jackson. The other may be absent, so there is no switch on a node's type: javac
 * would put the tables of both in one class.
 */
interface JsonNodes {

    String JACKSON_3 = "tools.jackson.databind.JsonNode";
    String JACKSON_2 = "com.fasterxml.jackson.databind.JsonNode";

    static boolean isNode(Class<?> type) {
        Set<String> kinds = Supertypes.of(type);
        return kinds.contains(JACKSON_3) || kinds.contains(JACKSON_2);
    }

    static JsonNodes of(Object node) {
        return Supertypes.of(node.getClass()).contains(JACKSON_3) ? new Jackson3() : new Jackson2();
    }

    /** Returns an object's properties, or null for another node. */
    @Nullable
    Set<? extends Map.Entry<String, ?>> propertiesOf(Object node);

    /** Returns the length of an array, which is an {@link Iterable} of nodes, or -1 for another node. */
    int lengthOf(Object node);

    /** Returns the text, truth value, number or null that a leaf holds, or else the leaf itself. */
    @Nullable
    Object valueOf(Object leaf);

    /** The nodes of Jackson 3. */
    final class Jackson3 implements JsonNodes {
        @Override
        public @Nullable Set<? extends Map.Entry<String, ?>> propertiesOf(Object node) {
            return node instanceof tools.jackson.databind.node.ObjectNode object ? object.properties() : null;
        }

        @Override
        public int lengthOf(Object node) {
            return node instanceof tools.jackson.databind.node.ArrayNode array ? array.size() : -1;
        }

        @Override
        public @Nullable Object valueOf(Object leaf) {
            var node = (tools.jackson.databind.JsonNode) leaf;
            if (node.isString()) {
                return node.stringValue();
            } else if (node.isNumber()) {
                return node.numberValue();
            } else if (node.isBoolean()) {
                return node.booleanValue();
            }
            return node.isNull() || node.isMissingNode() ? null : leaf;
        }
    }

    /** The nodes of Jackson 2. */
    final class Jackson2 implements JsonNodes {
        @Override
        public @Nullable Set<? extends Map.Entry<String, ?>> propertiesOf(Object node) {
            return node instanceof com.fasterxml.jackson.databind.node.ObjectNode object ? object.properties() : null;
        }

        @Override
        public int lengthOf(Object node) {
            return node instanceof com.fasterxml.jackson.databind.node.ArrayNode array ? array.size() : -1;
        }

        @Override
        public @Nullable Object valueOf(Object leaf) {
            var node = (com.fasterxml.jackson.databind.JsonNode) leaf;
            if (node.isTextual()) {
                return node.textValue();
            } else if (node.isNumber()) {
                return node.numberValue();
            } else if (node.isBoolean()) {
                return node.booleanValue();
            }
            return node.isNull() || node.isMissingNode() ? null : leaf;
        }
    }
}
