package io.lockonce.idempotent.internal.result.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes one value, breadth first. Each object adds to the text, so the size limit also bounds the memory used. */
public final class GraphWriter {

    private static final int LONGEST_PATH = 20;

    private final GraphCodec codec;
    private final boolean constantAtRoot;
    private final StringBuilder text = new StringBuilder(128);
    private final List<Line> lines = new ArrayList<>();
    private final IdentityHashMap<Object, Line> written = new IdentityHashMap<>(4);
    private final Map<Shape, Integer> shapes = new LinkedHashMap<>();
    private @Nullable Line current;
    private int part;

    private record Line(
            int number,
            Object value,
            Shape shape,
            DeclaredType declaredType,
            List<DeclaredType> declaredTypes,
            @Nullable Line holder,
            int index) {}

    /** With {@code constantAtRoot} false, a constant is written as any other object with its fields would be. */
    GraphWriter(GraphCodec codec, boolean constantAtRoot) {
        this.codec = codec;
        this.constantAtRoot = constantAtRoot;
    }

    String write(@Nullable Object root, DeclaredType declaredType) {
        try {
            put(root, declaredType);
            text.append('\n');
            for (int i = 0; i < lines.size(); i++) {
                writeLine(lines.get(i));
            }
        } catch (ResultTooLargeException | OutOfMemoryError e) {
            throw e;
        } catch (Throwable e) {
            throw UnstorableResultException.at(path(), "written", e);
        }
        return text.toString();
    }

    /** Returns the shapes that have been written. */
    Set<Shape> shapes() {
        return shapes.keySet();
    }

    private void writeLine(Line line) throws Throwable {
        current = line;
        part = -1;
        Integer first = shapes.putIfAbsent(line.shape(), line.number());
        if (first == null) {
            text.append(line.shape().name)
                    .append('(')
                    .append(line.shape().fieldList)
                    .append(')');
        } else {
            text.append('=').append(first.intValue());
        }
        line.shape().write(line.value(), this);
        text.append('\n');
    }

    /** Writes the next part of the current object. */
    public void add(@Nullable Object value) throws Exception {
        Line line = line();
        text.append(' ');
        put(value, line.declaredTypes().get(line.shape().typeIndex(++part)));
    }

    void addAll(@Nullable Object... values) throws Exception {
        for (Object value : values) {
            add(value);
        }
    }

    /** Writes each as the next part. */
    public void addItems(Iterator<?> items) throws Exception {
        while (items.hasNext()) {
            add(items.next());
        }
    }

    void addEntries(Set<? extends Map.Entry<?, ?>> entries) throws Exception {
        for (Map.Entry<?, ?> entry : entries) {
            add(entry.getKey());
            add(entry.getValue());
        }
    }

    void addBytes(byte[] bytes) throws Exception {
        reserve(bytes.length);
        add(Base64.getEncoder().encodeToString(bytes));
    }

    /** Writes the name of a class, if the reader would be allowed to load it. */
    void addClass(Class<?> type) throws Exception {
        add(codec.allowed
                .load(type.getTypeName(), line().declaredType(), Object.class)
                .getTypeName());
    }

    /** Returns the declared class of one of the current object's parts. */
    Class<?> declaredClass(int index) {
        return line().declaredTypes().get(index).type;
    }

    /** Stops the writing unless this much more would fit. Call it before making a copy of something large. */
    void reserve(long characters) {
        if (characters < 0 || text.length() + characters > codec.maxBytes) {
            throw new ResultTooLargeException();
        }
    }

    private void put(@Nullable Object value, DeclaredType declaredType) throws Exception {
        if (value == null) {
            declaredType.requireNullable();
            text.append("null");
        } else if (Literals.includes(value.getClass())) {
            declaredType.requireFit(value.getClass());
            reserve(value instanceof String string ? string.length() : 0);
            Literals.write(value, text);
        } else {
            text.append('#').append(lineOf(value, declaredType).number());
        }
        reserve(0);
    }

    private Line lineOf(Object given, DeclaredType declaredType) throws Exception {
        Object value = codec.shapes.of(given.getClass()).unwrap(given);
        Line line = written.get(value);
        if (line != null) {
            declaredType.requireFit(line.shape().type);
            return line;
        }
        Shape shape = codec.shapes.of(value.getClass()).forValue(value);
        if (current != null || constantAtRoot) {
            shape = codec.constants.shapeOf(value, shape);
        }
        line = new Line(
                lines.size() + 1,
                value,
                shape,
                declaredType,
                codec.declaredTypesOfParts(shape, declaredType),
                current,
                part);
        lines.add(line);
        written.put(value, line);
        return line;
    }

    private Line line() {
        return Objects.requireNonNull(current);
    }

    private String path() {
        Deque<String> steps = new ArrayDeque<>();
        int index = part;
        for (Line line = current; line != null; line = line.holder()) {
            if (index >= 0) {
                steps.addFirst(line.shape().step(index));
            }
            index = line.index();
        }
        return path(steps);
    }

    static String path(Deque<String> steps) {
        int skipped = Math.max(0, steps.size() - LONGEST_PATH);
        return "result" + (skipped > 0 ? ".." : "")
                + steps.stream().skip(skipped).collect(Collectors.joining());
    }
}
