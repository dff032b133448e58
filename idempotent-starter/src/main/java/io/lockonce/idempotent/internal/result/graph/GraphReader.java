package io.lockonce.idempotent.internal.result.graph;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Matches parsed nodes with today's classes, from the declared type downwards. Nothing is made until all of them fit,
 * and what only a field that is gone refers to is never looked at.
 */
final class GraphReader {

    private final GraphCodec codec;
    private final List<Node> reached = new ArrayList<>();

    private GraphReader(GraphCodec codec) {
        this.codec = codec;
    }

    static @Nullable Object read(@Nullable Object parsed, DeclaredType declaredType, GraphCodec codec) {
        GraphReader reader = new GraphReader(codec);
        reader.admit(parsed, declaredType, null, 0);
        for (int i = 0; i < reader.reached.size(); i++) {
            reader.admitParts(reader.reached.get(i));
        }
        return parsed instanceof Node root ? GraphAssembler.assemble(root) : parsed;
    }

    private void admit(@Nullable Object part, DeclaredType declaredType, @Nullable Node holder, int index) {
        try {
            if (part == null) {
                declaredType.requireNullable();
            } else if (!(part instanceof Node node)) {
                declaredType.requireFit(part.getClass());
            } else if (node.isResolved()) {
                declaredType.requireFit(node.shape().type);
            } else {
                node.resolve(codec.shapeNamed(node.name, declaredType), declaredType, holder, index);
                reached.add(node);
            }
        } catch (Exception | LinkageError e) {
            String path =
                    holder == null ? "result" : holder.path() + holder.shape().step(index);
            throw UnstorableResultException.at(path, "read", e);
        }
    }

    private void admitParts(Node node) {
        Shape shape = node.shape();
        if (!node.fieldList.equals(shape.fieldList)) {
            matchFields(node, shape.fields);
        }
        Assert.isTrue(node.parts.size() >= shape.fields.size(), "The stored result lacks a field");
        if (node.parts.size() > shape.fields.size() && shape.partTypes.size() == shape.fields.size()) {
            throw new UnstorableResultException(
                    node.path(),
                    "was stored with items, which its class no longer has",
                    DeclaredType.TYPE_CHANGED,
                    null);
        }
        List<DeclaredType> declaredTypes = codec.declaredTypesOfParts(shape, node.declaredType());
        for (int i = 0; i < node.parts.size(); i++) {
            if (node.has(i)) {
                admit(node.parts.get(i), declaredTypes.get(shape.typeIndex(i)), node, i);
            }
        }
    }

    /** The class has gained, lost or reordered fields since the result was stored. */
    private static void matchFields(Node node, List<String> fields) {
        List<String> stored = node.fieldList.isEmpty() ? List.of() : List.of(node.fieldList.split(",", -1));
        List<@Nullable Object> parts = new ArrayList<>();
        for (String field : fields) {
            int index = stored.indexOf(field);
            parts.add(index < 0 ? Node.ABSENT : node.parts.get(index));
        }
        parts.addAll(node.parts.subList(stored.size(), node.parts.size()));
        node.parts = parts;
        // This may be a renamed field, whose value would be lost silently.
        if (!fields.containsAll(stored) && !stored.containsAll(fields)) {
            throw new UnstorableResultException(
                    node.path(),
                    "has both lost and gained fields since it was stored",
                    DeclaredType.TYPE_CHANGED,
                    null);
        }
    }
}
