package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the objects of one class are taken apart and put together. The parts are named fields, then any items. */
public abstract class Shape {

    /** The name in a stored result. Stored results stay readable only while it stays the same. */
    final String name;

    /** The class of what is built. */
    protected final Class<?> type;

    /** The names of the fields. */
    protected final List<String> fields;

    /** The declared type of each field, then those of the items, which repeat. */
    final List<Type> partTypes;

    /** The names of the fields, as they are stored. */
    final String fieldList;

    /** Creates a shape with these fields and items. */
    protected Shape(String name, Class<?> type, Map<String, Type> fields, List<? extends Type> itemTypes) {
        this.name = name;
        this.type = type;
        this.fields = List.copyOf(fields.keySet());
        partTypes = Stream.concat(fields.values().stream(), itemTypes.stream()).toList();
        fieldList = String.join(",", this.fields);
    }

    /** Copies the parts of another shape. */
    Shape(String name, Shape parts) {
        this.name = name;
        type = parts.type;
        fields = parts.fields;
        partTypes = parts.partTypes;
        fieldList = parts.fieldList;
    }

    /** Returns where in {@link #partTypes} the type of a part is. */
    final int typeIndex(int part) {
        return part < partTypes.size()
                ? part
                : fields.size() + (part - fields.size()) % (partTypes.size() - fields.size());
    }

    /** Returns how a part is named in a path. A map's keys are data, and so are left out of it. */
    final String step(int part) {
        if (part < fields.size()) {
            return "." + fields.get(part);
        }
        int item = part - fields.size();
        return Map.class.isAssignableFrom(type)
                ? "[" + (item % 2 == 0 ? "key " : "value ") + item / 2 + "]"
                : "[" + item + "]";
    }

    /** Returns the object that a proxy stands for, or else the value. */
    protected Object unwrap(Object value) {
        return value;
    }

    /** Returns the shape of this value, where its class alone does not tell. */
    protected Shape forValue(Object value) throws Exception {
        return this;
    }

    /** Tells whether an object of this shape may be a constant, which callers compare by identity. */
    boolean hasIdentity() {
        return false;
    }

    /** Gives the writer each field, and then each item. */
    protected abstract void write(Object value, GraphWriter out) throws Throwable;

    /** Returns the object, all of whose parts exist. If one was allocated, it must be that one. */
    protected abstract Object build(Node node) throws Throwable;

    /** Returns an object that has no parts yet, for a cycle to refer to, or null if there can be none. */
    @Nullable
    Object allocate(Node node) throws Throwable {
        return null;
    }

    /** Gives an allocated object those of its fields that exist, since its hash code may soon be asked for. */
    void assignFields(Node node) throws Throwable {}

    /** Throws if the object, now that all it refers to is complete, is not what was stored. */
    void verify(Node node) throws Throwable {}
}
