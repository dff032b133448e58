package io.lockonce.support.selfcall;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Opcodes;

/** What is known so far about one bean class: the flow through each call that was followed, and what fields hold. */
final class BeanFlow {

    private static final int MAX_DEPTH = 30;
    private static final int MAX_FLOWS = 20_000;

    record Invocation(MethodCode code, List<Value> arguments) {}

    final ClassFiles files;
    final List<ClassFile> hierarchy;

    /** By signature. */
    final Map<String, Method> advised;

    final Predicate<Method> isAsync;

    /** The classes and methods in which a call may have been missed. */
    final Set<String> unread = new TreeSet<>();

    private final Map<Invocation, MethodFlow> flows = new HashMap<>();
    private final Map<String, Value> fields = new HashMap<>();
    /** For each other class, those of its fields that the bean has been stored in, on any of its objects. */
    private final Map<String, Map<String, Value>> foreignFields = new HashMap<>();

    private final Set<String> reassignedFields = new HashSet<>();
    private final Set<String> homePackages = new HashSet<>();
    private boolean fieldsChanged;
    private int depth;

    BeanFlow(ClassFiles files, List<ClassFile> hierarchy, Map<String, Method> advised, Predicate<Method> isAsync) {
        this.files = files;
        this.hierarchy = hierarchy;
        this.advised = advised;
        this.isAsync = isAsync;
        for (ClassFile file : hierarchy) {
            reassignedFields.addAll(file.injectedFields);
            if (!LibraryRules.isPlatform(file.name)) {
                homePackages.add(topPackageOf(file.name));
            }
        }
    }

    /** Analyses a call, or returns null at a size limit. During a recursion, the result is still incomplete. */
    @Nullable
    MethodFlow flowOf(Invocation invocation) {
        MethodFlow flow = flows.get(invocation);
        if (flow == null && flows.size() >= MAX_FLOWS) {
            unread.add(invocation.code().member.shortName());
        } else if (flow == null && depth < MAX_DEPTH) {
            flow = new MethodFlow(this, invocation.code());
            flows.put(invocation, flow);
            depth++;
            flow.run(invocation.arguments());
            depth--;
        }
        return flow;
    }

    /** Forgets the flows if a field has been found to hold more than they assumed, and tells whether it did. */
    boolean startOver() {
        boolean changed = fieldsChanged;
        fieldsChanged = false;
        flows.clear();
        return changed;
    }

    /** Returns what a field holds. If it is also injected or assigned elsewhere, it is assumed to hold the proxy. */
    Value field(String name) {
        Value held = fields.get(name);
        if (held == null) {
            return Value.UNKNOWN;
        }
        return reassignedFields.contains(name) ? held.withoutBean() : held;
    }

    void store(String field, Value value) {
        if (value.reachesBean()) {
            Value known = fields.getOrDefault(field, Value.UNKNOWN);
            Value both = known.or(value.withoutArguments());
            fields.put(field, both);
            fieldsChanged |= !both.equals(known);
        } else if (!value.origins().isEmpty()) {
            reassignedFields.add(field);
        }
    }

    void storeInOther(Member field, Value value) {
        if (value.origins().stream().anyMatch(Value.Bean.class::isInstance) && isApplicationClass(field.owner())) {
            fieldsChanged |= foreignFields
                            .computeIfAbsent(field.owner(), type -> new HashMap<>())
                            .put(field.name(), Value.BEAN)
                    == null;
        }
    }

    Map<String, Value> fieldsOfOther(String type) {
        return foreignFields.getOrDefault(type, Map.of());
    }

    boolean isOwnClass(String type) {
        return hierarchy.stream().anyMatch(file -> file.name.equals(type));
    }

    boolean isPrivateField(Member field) {
        ClassFile owner = files.get(field.owner());
        return owner != null && owner.privateFields.contains(field.name());
    }

    boolean isApplicationClass(String type) {
        return homePackages.contains(topPackageOf(type));
    }

    /** Returns the abstract methods of the type, which code that gets the bean as this type is expected to call. */
    List<Member> abstractMethodsOf(String type, boolean orAnyInterface) {
        ClassFile declared = files.get(type);
        List<ClassFile> types = List.of();
        if (declared != null && declared.isAbstract) {
            types = files.hierarchyOf(type);
        } else if (orAnyInterface) {
            types = hierarchy.stream().filter(file -> file.isAbstract).toList();
        }
        return types.stream()
                .flatMap(file -> file.methods.values().stream())
                .filter(code -> code.is(Opcodes.ACC_ABSTRACT))
                .map(code -> code.member)
                .toList();
    }

    /** Returns up to two parts of the package, such as {@code com/acme}. */
    private static String topPackageOf(String type) {
        int first = type.indexOf('/');
        int second = type.indexOf('/', first + 1);
        return type.substring(0, Math.max(0, Math.max(first, second)));
    }
}
