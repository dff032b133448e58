package io.lockonce.idempotent.internal.result.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One object of a stored result, on its way from a line of text to a value. */
public final class Node {

    /** In place of a field that the class did not have when the result was stored. */
    static final Object ABSENT = new Object();

    final GraphCodec codec;

    // What the parser finds. A part is null, a literal or another node.
    String name = "";
    String fieldList = "";
    List<@Nullable Object> parts = new ArrayList<>();

    // What the reader adds. It also puts the parts in the order of today's fields.
    private @Nullable Shape shape;
    private @Nullable DeclaredType declaredType;
    private @Nullable Node holder;
    private int indexInHolder;

    // What the assembler adds.
    int visit;
    int lowestVisit;
    int nextPart;
    boolean inCycle;
    boolean built;

    @Nullable
    Object value;

    Node(GraphCodec codec) {
        this.codec = codec;
    }

    void resolve(Shape shape, DeclaredType declaredType, @Nullable Node holder, int indexInHolder) {
        this.shape = shape;
        this.declaredType = declaredType;
        this.holder = holder;
        this.indexInHolder = indexInHolder;
    }

    boolean isResolved() {
        return shape != null;
    }

    Shape shape() {
        return Objects.requireNonNull(shape);
    }

    DeclaredType declaredType() {
        return Objects.requireNonNull(declaredType);
    }

    Object value() {
        return Objects.requireNonNull(value, "The object is in a cycle, and is needed before it can be made");
    }

    /** Tells whether the field was stored. */
    boolean has(int field) {
        return parts.get(field) != ABSENT;
    }

    /** Tells whether a part can be referred to yet. */
    boolean exists(int part) {
        return !(parts.get(part) instanceof Node node) || node.value != null;
    }

    @Nullable
    Object part(int index) {
        Object part = parts.get(index);
        return part instanceof Node node ? node.value() : part;
    }

    /** Returns a part that is never null. */
    public <T> T part(int index, Class<T> type) {
        return type.cast(Objects.requireNonNull(part(index)));
    }

    String text(int index) {
        return part(index, String.class);
    }

    int integer(int index) {
        return part(index, Integer.class);
    }

    long number(int index) {
        return part(index, Long.class);
    }

    byte[] bytes(int index) {
        return Base64.getDecoder().decode(text(index));
    }

    /** Returns the parts that follow the fields. */
    public List<@Nullable Object> items() {
        List<@Nullable Object> items = new ArrayList<>(parts.size());
        for (int i = shape().fields.size(); i < parts.size(); i++) {
            items.add(part(i));
        }
        return items;
    }

    String path() {
        Deque<String> steps = new ArrayDeque<>();
        for (Node node = this; node.holder != null; node = node.holder) {
            steps.addFirst(node.holder.shape().step(node.indexInHolder));
        }
        return GraphWriter.path(steps);
    }
}
