package io.lockonce.idempotent.internal.payload;

import java.io.ObjectOutputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.core.NativeDetector;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * What {@link Fingerprint} needs to know of a class.
 *
 * @param name what tells it from other classes; empty for a collection that is only its elements
 * @param fields those that hold data and can be read, by name
 * @param hasHiddenState whether it is, or extends, a class of the JDK's whose fields are out of reach
 * @param isOpaque whether it is a library's, and holds more or less in its fields than its value
 */
record PayloadClass(String name, SortedMap<String, Field> fields, boolean hasHiddenState, boolean isOpaque) {

    private static final ClassValue<PayloadClass> CLASSES = new ClassValue<>() {
        @Override
        protected PayloadClass computeValue(Class<?> type) {
            return inspect(type);
        }
    };

    /** Throws an {@link IllegalArgumentException} for a class that is not data. */
    static PayloadClass of(Class<?> type) {
        return CLASSES.get(type);
    }

    /** Asks the module, not the class loader, so dynamic proxies count too. Stored fingerprints depend on that. */
    static boolean isInJdkModule(Class<?> type) {
        String module = String.valueOf(type.getModule().getName());
        return module.startsWith("java.") || module.startsWith("jdk.");
    }

    static IllegalArgumentException notData(Class<?> type) {
        return new IllegalArgumentException("a " + type.getName() + " is not data");
    }

    private static PayloadClass inspect(Class<?> type) {
        if (type.isSynthetic() || LibraryValues.isPending(type)) {
            throw notData(type);
        }
        if (type.isArray() || Enum.class.isAssignableFrom(type) || LibraryValues.isOpaque(type)) {
            return new PayloadClass("", new TreeMap<>(), true, LibraryValues.isOpaque(type));
        }
        List<Class<?>> own = Stream.<Class<?>>iterate(type, each -> !isInJdkModule(each), Class::getSuperclass)
                .toList();
        Class<?> base = own.isEmpty() ? type : own.get(own.size() - 1).getSuperclass();
        boolean container = Map.class.isAssignableFrom(type) || Collection.class.isAssignableFrom(type);
        // If a JDK superclass stores the elements, the subclass's fields hold other data.
        boolean storesElements = container && (base == Object.class || Modifier.isAbstract(base.getModifiers()));
        SortedMap<String, Field> fields = new TreeMap<>();
        for (Class<?> owner : own) {
            for (Field field : owner.getDeclaredFields()) {
                if (isData(type, field, container, storesElements)) {
                    ReflectionUtils.makeAccessible(field);
                    boolean hidden = fields.containsKey(field.getName());
                    fields.put(hidden ? field.getName() + " " + own.indexOf(owner) : field.getName(), field);
                }
            }
        }
        boolean hasHiddenState = own.isEmpty() || hasFields(base);
        if (NativeDetector.inNativeImage() && !container && !own.isEmpty()) {
            requireVisible(type, own);
        }
        boolean plainContainer = container && (own.isEmpty() || storesElements || type.isAnonymousClass());
        boolean optionalOrEntry = own.isEmpty() && Map.Entry.class.isAssignableFrom(type);
        return new PayloadClass(
                plainContainer ? "" : optionalOrEntry ? "entry" : type.getName(), fields, hasHiddenState, false);
    }

    /** Transient fields, and the fields in which a collection keeps its elements, mostly do not count as data. */
    private static boolean isData(Class<?> type, Field field, boolean container, boolean storesElements) {
        int modifiers = field.getModifiers();
        String name = field.getName();
        if (Modifier.isStatic(modifiers)
                || (container && field.getDeclaringClass().getName().startsWith("org.hibernate."))) {
            return false;
        }
        if (field.isSynthetic()) {
            // What an inner class has captured.
            return !container && (name.startsWith("val$") || name.startsWith("this$"));
        }
        String property = StringUtils.capitalize(name);
        if (Modifier.isPublic(modifiers) || ClassUtils.hasMethod(type, "set" + property, field.getType())) {
            return true;
        }
        boolean readable = Stream.of("get" + property, "is" + property, name)
                .anyMatch(getter -> ClassUtils.hasMethod(type, getter));
        return Modifier.isTransient(modifiers)
                ? !container && ((readable && Modifier.isFinal(modifiers)) || isWrittenByHand(type, field))
                : readable || !storesElements;
    }

    /**
     * A class with its own serialization code, such as a Guava multimap, keeps its real content in transient fields.
     */
    private static boolean isWrittenByHand(Class<?> type, Field field) {
        Class<?> kind = field.getType();
        return (kind.isArray() || Map.class.isAssignableFrom(kind) || Collection.class.isAssignableFrom(kind))
                && (ReflectionUtils.findMethod(type, "writeObject", ObjectOutputStream.class) != null
                        || ReflectionUtils.findMethod(type, "writeReplace") != null);
    }

    private static boolean hasFields(Class<?> jdkClass) {
        // A fixed list, since a native image may hide the fields from reflection.
        return jdkClass != Object.class && jdkClass != Record.class && jdkClass != Number.class;
    }

    /** An image shows no member of a class that it has no hints for, and all such objects would look alike. */
    private static void requireVisible(Class<?> type, List<Class<?>> own) {
        if (own.stream().allMatch(each -> each.getDeclaredFields().length == 0)
                || own.stream()
                        .anyMatch(each ->
                                each.getDeclaredFields().length == 0 && each.getDeclaredConstructors().length == 0)) {
            throw new IllegalArgumentException("this native image does not show the fields of " + type.getName()
                    + ", which needs @RegisterReflectionForBinding");
        }
    }
}
