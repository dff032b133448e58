package io.lockonce.support.selfcall;

import io.lockonce.support.selfcall.BeanFlow.Invocation;
import io.lockonce.support.selfcall.Handover.Timing;
import io.lockonce.support.selfcall.Value.Allocation;
import io.lockonce.support.selfcall.Value.Bean;
import io.lockonce.support.selfcall.Value.Holder;
import io.lockonce.support.selfcall.Value.Lambda;
import io.lockonce.support.selfcall.Value.Origin;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Handle;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;

/** Where the bean goes in one method, given its arguments: into fields, other methods, callbacks and the result. */
final class MethodFlow {

    private static final int MAX_NESTING = 4;

    sealed interface Step {}

    /** A call of a method through which the bean travels on. */
    record Followed(Invocation target, Handover handover) implements Step {}

    /** A call of an advised method on the bean itself. */
    record Bypass(Method callee, List<Value> arguments, Handover handover) implements Step {}

    final MethodCode code;

    /** By the position of the instruction. Its last run, which knows most, replaces the earlier ones. */
    final Map<Integer, List<Step>> steps = new TreeMap<>();

    private final BeanFlow bean;

    /** In a constructor, the fields of the new object. */
    private final Map<String, Value> initialized = new HashMap<>();

    private final Set<Origin> beingHandedOver = new HashSet<>();
    private Value result = Value.NOTHING;
    private int position;

    /** A Kotlin suspend lambda gives itself to whatever it calls, only to be resumed where it was. */
    private Value continuation = Value.UNKNOWN;

    MethodFlow(BeanFlow bean, MethodCode code) {
        this.bean = bean;
        this.code = code;
    }

    void run(List<Value> arguments) {
        if (code.member.name().equals("invokeSuspend") && !code.is(Opcodes.ACC_STATIC)) {
            continuation = arguments.get(0);
        }
        try {
            new Interpreter(code, this).run(arguments);
        } catch (RuntimeException malformed) {
            bean.unread.add(code.member.shortName());
        }
    }

    void moveTo(int next) {
        position = next;
        if (!steps.isEmpty()) {
            steps.remove(next);
        }
    }

    void addResult(Value value) {
        result = result.or(value);
    }

    /** For a method that is called from outside: whoever gets a callback from it may run that at any time. */
    void handOverResult() {
        position = code.instructions.size() - 1;
        callBack(result, Value.UNKNOWN, new Handover(Timing.LATER, "its own caller"));
        if (code.is(Opcodes.ACC_STATIC)) {
            publish(result, "what it returns");
        }
    }

    /** Any code at all can now call the bean without its proxy. */
    private void publish(Value value, String place) {
        if (value.origins().stream().anyMatch(Bean.class::isInstance)) {
            bean.advised.values().forEach(each -> add(new Bypass(each, List.of(), new Handover(Timing.LATER, place))));
        }
    }

    Value read(Value object, Member field) {
        if (Libraries.isSavedLocal(field)) {
            return Value.NOTHING;
        }
        return object.flatMap(origin -> {
            if (origin instanceof Bean) {
                return bean.field(field.name());
            } else if (origin instanceof Holder holder) {
                return holder.fields().getOrDefault(field.name(), Value.UNKNOWN);
            } else if (origin instanceof Allocation) {
                return initialized.getOrDefault(field.name(), Value.UNKNOWN);
            }
            return object.along("." + field.name());
        });
    }

    Value readStatic(Member field) {
        Value held = bean.field(field.name());
        return held.reachesBean() && bean.isOwnClass(field.owner()) ? held : Value.UNKNOWN;
    }

    void write(Value object, Member field, Value value) {
        if (Libraries.isSavedLocal(field)) {
            return;
        }
        for (Origin origin : object.origins()) {
            if (origin instanceof Allocation) {
                initialized.merge(field.name(), value, Value::or);
            } else {
                store(origin instanceof Bean, field, value);
                if (!(origin instanceof Bean)) {
                    bean.storeInOther(field, value);
                }
            }
        }
    }

    void writeStatic(Member field, Value value) {
        store(bean.isOwnClass(field.owner()), field, value);
        if (!bean.isPrivateField(field)
                && !field.descriptor().equals("Ljava/lang/Object;")
                && !field.name().equals("INSTANCE")) {
            publish(value, "the static field " + field.name());
        }
    }

    void storeInArray(Value value) {
        callBack(value, Value.UNKNOWN, new Handover(Timing.LATER, "an array"));
    }

    Value invoke(Instruction instruction, List<Value> arguments) {
        Handle body = instruction.lambda();
        if (instruction.opcode() == Opcodes.INVOKEDYNAMIC) {
            return body == null
                    ? Value.UNKNOWN
                    : bounded(new Lambda(instruction.member().name(), body, finished(arguments)));
        }
        List<Value> passed = continuation.reachesBean()
                ? arguments.stream()
                        .map(value -> value.equals(continuation) ? Value.UNKNOWN : value)
                        .toList()
                : arguments;
        Value returned = call(instruction.opcode(), instruction.member(), passed, Handover.NONE);
        // An object of a class that the bean has been stored in, as with a setter or a builder, may hold it.
        String type = Type.getReturnType(instruction.member().descriptor()).getInternalName();
        return bean.fieldsOfOther(type).isEmpty() || returned.reachesBean()
                ? returned
                : holder(type, bean.fieldsOfOther(type));
    }

    private void store(boolean ownField, Member field, Value value) {
        if (ownField) {
            bean.store(field.name(), value);
        }
        if (value.reachesBean() && !(ownField && bean.isPrivateField(field))) {
            Handover handover = new Handover(Timing.LATER, "the field " + field.name());
            callBack(value, Value.UNKNOWN, handover);
            if (!ownField) {
                callInterface(value.knownAs(Type.getType(field.descriptor()).getInternalName()), false, handover);
            }
        }
    }

    /** Inside a constructor, the new object is what its fields have made of it so far. */
    private List<Value> finished(List<Value> values) {
        if (initialized.isEmpty()) {
            return values;
        }
        return values.stream()
                .map(value -> value.flatMap(origin -> origin instanceof Allocation made && made.position() < 0
                        ? holder(made.type(), initialized)
                        : Value.of(origin)))
                .toList();
    }

    private Value holder(String type, Map<String, Value> fields) {
        return Value.anyReachesBean(fields.values()) ? bounded(new Holder(type, Map.copyOf(fields))) : Value.UNKNOWN;
    }

    /** A loop can wrap callbacks in each other without end. */
    private Value bounded(Origin callback) {
        Value value = Value.of(callback);
        if (value.nesting() <= MAX_NESTING) {
            return value;
        }
        callBack(value, Value.UNKNOWN, new Handover(Timing.LATER, "other callbacks"));
        return Value.UNKNOWN;
    }

    private Value call(int opcode, Member method, List<Value> given, Handover handover) {
        if (method.isConstructor()) {
            return given.get(0).flatMap(origin -> construct(origin, method, given, handover));
        } else if (Libraries.returnsArgument(method)) {
            return given.get(0);
        } else if (method.owner().equals("java/lang/Class") && method.name().equals("cast")) {
            return given.get(1);
        }
        List<Value> arguments = finished(given);
        if (!Value.anyReachesBean(arguments)) {
            if (Libraries.keepsElements(method)) {
                return arguments.get(0);
            } else if (method.owner().equals("java/util/List") && method.name().equals("get")) {
                return arguments.get(0).along(SelfCall.ELEMENT);
            }
            boolean getter = opcode != Opcodes.INVOKESTATIC && arguments.size() == 1;
            return getter ? arguments.get(0).along("." + SelfCall.property(method.name())) : Value.UNKNOWN;
        } else if (opcode == Opcodes.INVOKESTATIC) {
            boolean marked = method.owner().equals("io/lockonce/support/DirectCall");
            return marked ? Value.UNKNOWN : callOutside(method, arguments, handover);
        }
        return arguments.get(0).flatMap(receiver -> {
            List<Value> narrowed = withReceiver(Value.of(receiver), arguments);
            if (receiver instanceof Bean) {
                return callOnBean(opcode, method, narrowed, handover);
            } else if (receiver instanceof Lambda lambda && lambda.method().equals(method.name())) {
                return callLambda(lambda, arguments.subList(1, arguments.size()), handover);
            } else if (receiver instanceof Holder holder) {
                MethodCode target = dispatch(opcode, method, bean.files.hierarchyOf(holder.type()));
                return isReadable(target)
                                && !Libraries.isPlatform(
                                        Objects.requireNonNull(target).member.owner())
                        ? follow(target, narrowed, handover)
                        : callUnread(method, narrowed, handover);
            }
            return callOutside(method, narrowed, handover);
        });
    }

    /** Returns what the object is once its constructor has run. */
    private Value construct(Origin object, Member constructor, List<Value> given, Handover handover) {
        if (!(object instanceof Allocation made)) {
            MethodCode parent = object instanceof Bean ? bean.files.resolve(constructor) : null;
            if (isReadable(parent)) {
                follow(parent, given, handover);
            }
            return Value.of(object);
        }
        Value inside = Value.of(new Allocation(made.type(), -1));
        List<Value> arguments = withReceiver(inside, finished(given));
        Map<String, Value> fields = made.position() < 0 ? initialized : new HashMap<>();
        if (Value.anyReachesBean(arguments)) {
            MethodCode target = isWorthReading(constructor, arguments) ? bean.files.resolve(constructor) : null;
            if (target != null) {
                if (!Libraries.isContinuation(Objects.requireNonNull(bean.files.get(target.member.owner())))) {
                    MethodFlow flow = enter(target, arguments, handover);
                    fields.putAll(flow == null ? Map.of() : flow.initialized);
                }
            } else if (constructor.owner().startsWith("kotlin/jvm/internal/")) {
                // A bound function reference keeps its object in a field of Kotlin's own base class.
                arguments.stream().filter(Value::reachesBean).forEach(value -> fields.put("receiver", value));
            } else {
                callUnread(constructor, arguments, handover);
            }
        }
        bean.fieldsOfOther(made.type()).forEach(fields::putIfAbsent);
        return made.position() < 0 ? inside : holder(made.type(), fields);
    }

    private Value callOnBean(int opcode, Member method, List<Value> arguments, Handover handover) {
        MethodCode target = dispatch(opcode, method, bean.hierarchy);
        Method advised = target != null && target.is(Opcodes.ACC_PRIVATE) ? null : bean.advised.get(method.signature());
        boolean toSuper = opcode == Opcodes.INVOKESPECIAL;
        if (advised != null && !(toSuper && isOverrideOf(method))) {
            Timing timing = bean.isAsync.test(advised) && handover.equals(Handover.NONE)
                    ? Libraries.timingOfResult(code, position)
                    : Timing.NOW;
            add(new Bypass(advised, arguments.subList(1, arguments.size()), handover.then(new Handover(timing, ""))));
            if (!toSuper) {
                return Value.UNKNOWN;
            }
        }
        return isReadable(target) ? follow(target, arguments, handover) : callUnread(method, arguments, handover);
    }

    private boolean isOverrideOf(Member method) {
        return code.member.signature().equals(method.signature())
                || code.member.name().equals(method.name() + "$suspendImpl");
    }

    private @Nullable MethodCode dispatch(int opcode, Member method, List<ClassFile> hierarchy) {
        MethodCode declared = bean.files.resolve(method);
        return opcode == Opcodes.INVOKESPECIAL || (declared != null && declared.is(Opcodes.ACC_PRIVATE))
                ? declared
                : ClassFiles.resolve(hierarchy, method.signature(), true);
    }

    private Value callLambda(Lambda lambda, List<Value> given, Handover handover) {
        Handle body = lambda.body();
        Member method = new Member(body.getOwner(), body.getName(), body.getDesc());
        int opcode = switch (body.getTag()) {
            case Opcodes.H_INVOKESTATIC -> Opcodes.INVOKESTATIC;
            case Opcodes.H_INVOKESPECIAL, Opcodes.H_NEWINVOKESPECIAL -> Opcodes.INVOKESPECIAL;
            default -> Opcodes.INVOKEVIRTUAL;
        };
        List<Value> arguments = new ArrayList<>();
        if (method.isConstructor()) {
            arguments.add(Value.of(new Allocation(method.owner(), position)));
        }
        arguments.addAll(lambda.captured());
        arguments.addAll(given);
        return call(opcode, method, padded(arguments, method, opcode != Opcodes.INVOKESTATIC), handover);
    }

    /** A static method, or one of an object that is neither the bean nor known to hold it. */
    private Value callOutside(Member method, List<Value> arguments, Handover handover) {
        MethodCode target = isWorthReading(method, arguments) ? bean.files.resolve(method) : null;
        return isReadable(target)
                ? follow(target, typed(method, arguments), handover)
                : callUnread(method, arguments, handover);
    }

    /** A third party's code is read only if it takes the bean as more than an object, unlike a logger. */
    private boolean isWorthReading(Member method, List<Value> arguments) {
        if (Libraries.isPlatform(method.owner())) {
            return false;
        } else if (bean.isApplicationClass(method.owner())) {
            return true;
        }
        return typed(method, arguments).stream()
                .flatMap(value -> value.origins().stream())
                .anyMatch(origin ->
                        origin instanceof Bean && !Value.BEAN.origins().contains(origin));
    }

    private Value callUnread(Member method, List<Value> arguments, Handover outer) {
        Timing timing = Libraries.timingOf(method, code, position);
        Handover handover = outer.then(new Handover(timing, method.shortName()));
        Value element = Libraries.passesElements(method) ? arguments.get(0).along(SelfCall.ELEMENT) : Value.UNKNOWN;
        Type[] types = method.parameters();
        int receivers = arguments.size() - types.length;
        List<Value> typed = typed(method, arguments);
        for (int i = 0; i < arguments.size(); i++) {
            Value argument = typed.get(i);
            if (i >= receivers || !method.owner().equals("java/lang/Object")) {
                // Kotlin's null checks and casts, for example, run nothing.
                callBack(method.owner().startsWith("kotlin/jvm/") ? Value.UNKNOWN : argument, element, handover);
            }
            if (i < receivers || !argument.reachesBean()) {
                continue;
            }
            boolean untyped = types[i - receivers].getInternalName().equals("java/lang/Object");
            if (untyped && Libraries.callsByName(method)) {
                bean.advised.values().forEach(each -> add(new Bypass(each, List.of(), handover)));
            } else if (!untyped || Libraries.keepsArgument(method)) {
                callInterface(argument, untyped, handover);
            }
        }
        return Libraries.keepsElements(method) ? arguments.get(0) : Value.UNKNOWN;
    }

    /** Runs whatever can be run of the lambdas and inner objects in a value. */
    private void callBack(Value value, Value firstArgument, Handover handover) {
        for (Origin origin : value.origins()) {
            if (origin instanceof Bean || !Value.of(origin).reachesBean() || !beingHandedOver.add(origin)) {
                continue;
            }
            if (origin instanceof Lambda lambda) {
                callBack(callLambda(lambda, List.of(firstArgument), handover), Value.UNKNOWN, handover);
            } else if (origin instanceof Holder holder) {
                for (MethodCode method : visibleMethodsOf(holder)) {
                    Value returned = follow(method, padded(List.of(Value.of(holder)), method.member, true), handover);
                    callBack(returned, Value.UNKNOWN, handover);
                }
            }
            beingHandedOver.remove(origin);
        }
    }

    private List<MethodCode> visibleMethodsOf(Holder holder) {
        List<ClassFile> hierarchy = bean.files.hierarchyOf(holder.type());
        return hierarchy.stream()
                .filter(file -> !Libraries.isPlatform(file.name))
                .flatMap(file -> file.methods.values().stream())
                .filter(method -> isReadable(method) && !method.member.isConstructor())
                .filter(method -> method.equals(ClassFiles.resolve(hierarchy, method.member.signature(), true)))
                .toList();
    }

    /** Makes the calls that the recipient of the bean, as a {@code Runnable} or a listener, is going to make. */
    private void callInterface(Value value, boolean anyInterface, Handover handover) {
        for (Origin origin : value.origins()) {
            if (origin instanceof Bean handed && beingHandedOver.add(origin)) {
                for (Member method : bean.abstractMethodsOf(handed.knownAs(), anyInterface)) {
                    callOnBean(Opcodes.INVOKEINTERFACE, method, padded(List.of(Value.BEAN), method, true), handover);
                }
                beingHandedOver.remove(origin);
            }
        }
    }

    private Value follow(@Nullable MethodCode target, List<Value> arguments, Handover handover) {
        MethodFlow flow = target == null ? null : enter(target, arguments, handover);
        return flow == null ? Value.UNKNOWN : flow.result;
    }

    private @Nullable MethodFlow enter(MethodCode target, List<Value> arguments, Handover handover) {
        Invocation invocation = new Invocation(target, arguments);
        add(new Followed(invocation, handover));
        return bean.flowOf(invocation);
    }

    private void add(Step step) {
        steps.computeIfAbsent(position, first -> new ArrayList<>()).add(step);
    }

    private static boolean isReadable(@Nullable MethodCode method) {
        return method != null && !method.instructions.isEmpty();
    }

    /** Notes on each argument that is the bean the type that the method takes it as. */
    private static List<Value> typed(Member method, List<Value> arguments) {
        Type[] types = method.parameters();
        List<Value> typed = new ArrayList<>(arguments);
        for (int i = 0, at = arguments.size() - types.length; i < types.length; i++, at++) {
            if (types[i].getSort() == Type.OBJECT && !types[i].getInternalName().equals("java/lang/Object")) {
                typed.set(at, arguments.get(at).knownAs(types[i].getInternalName()));
            }
        }
        return typed;
    }

    private static List<Value> withReceiver(Value receiver, List<Value> arguments) {
        List<Value> replaced = new ArrayList<>(arguments);
        replaced.set(0, receiver);
        return replaced;
    }

    private static List<Value> padded(List<Value> first, Member method, boolean withReceiver) {
        return IntStream.range(0, method.parameters().length + (withReceiver ? 1 : 0))
                .mapToObj(i -> i < first.size() ? first.get(i) : Value.UNKNOWN)
                .toList();
    }
}
