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
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Handle;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;

/** Where the bean goes in one method, given its arguments: into fields, other methods, callbacks and the result. */
final class MethodFlow {

    private static final int MAX_NESTING = 4;

    sealed interface Step {}

    /** A call that passes the bean on, so the called method is analysed too. */
    record Followed(Invocation target, Handover handover) implements Step {}

    /** A call of an advised method on the bean itself. */
    record Bypass(Method callee, List<Value> arguments, Handover handover) implements Step {}

    final MethodCode code;

    /** By instruction index. An instruction can be interpreted several times, and only the last time is kept. */
    final Map<Integer, List<Step>> steps = new TreeMap<>();

    private final BeanFlow bean;

    /** In a constructor, the fields of the new object. */
    private final Map<String, Value> initialized = new HashMap<>();

    private final LibraryCalls libraries;
    private Value result = Value.NOTHING;

    /** The index of the instruction that is being interpreted. */
    int position;

    /** A Kotlin suspend lambda passes itself to every call, but only so that it can be resumed. That is ignored. */
    private Value continuation = Value.UNKNOWN;

    MethodFlow(BeanFlow bean, MethodCode code) {
        this.bean = bean;
        this.code = code;
        libraries = new LibraryCalls(bean, this);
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
        libraries.callBack(result, Value.UNKNOWN, new Handover(Timing.LATER, "its own caller"));
        if (code.is(Opcodes.ACC_STATIC)) {
            publish(result, "what it returns");
        }
    }

    /** If the value is the bean, it has escaped: any code can now call it without its proxy. */
    private void publish(Value value, String place) {
        if (value.origins().stream().anyMatch(Bean.class::isInstance)) {
            bypassAll(new Handover(Timing.LATER, place));
        }
    }

    Value read(Value object, Member field) {
        if (LibraryRules.isSavedLocal(field)) {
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
        if (LibraryRules.isSavedLocal(field)) {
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
        libraries.callBack(value, Value.UNKNOWN, new Handover(Timing.LATER, "an array"));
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
        // If the bean was ever stored in an object of this class, as by a setter or builder, the result may hold it.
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
            libraries.callBack(value, Value.UNKNOWN, handover);
            if (!ownField) {
                libraries.callInterface(
                        value.knownAs(Type.getType(field.descriptor()).getInternalName()), false, handover);
            }
        }
    }

    /** Inside a constructor, replaces the new object by a {@link Holder} of the fields that are set so far. */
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

    /** Limits the nesting of callbacks, because a loop could otherwise nest them for ever. */
    private Value bounded(Origin callback) {
        Value value = Value.of(callback);
        if (value.nesting() <= MAX_NESTING) {
            return value;
        }
        libraries.callBack(value, Value.UNKNOWN, new Handover(Timing.LATER, "other callbacks"));
        return Value.UNKNOWN;
    }

    private Value call(int opcode, Member method, List<Value> given, Handover handover) {
        if (method.isConstructor()) {
            return given.get(0).flatMap(origin -> construct(origin, method, given, handover));
        } else if (LibraryRules.returnsArgument(method)) {
            return given.get(0);
        } else if (method.owner().equals("java/lang/Class") && method.name().equals("cast")) {
            return given.get(1);
        }
        List<Value> arguments = finished(given);
        if (!Value.anyReachesBean(arguments)) {
            if (LibraryRules.keepsElements(method)) {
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
                return MethodCode.hasCode(target)
                                && !LibraryRules.isPlatform(
                                        Objects.requireNonNull(target).member.owner())
                        ? follow(target, narrowed, handover)
                        : libraries.call(method, narrowed, handover);
            }
            return callOutside(method, narrowed, handover);
        });
    }

    /** Returns what the object is once its constructor has run. */
    private Value construct(Origin object, Member constructor, List<Value> given, Handover handover) {
        if (!(object instanceof Allocation made)) {
            MethodCode parent = object instanceof Bean ? bean.files.resolve(constructor) : null;
            if (MethodCode.hasCode(parent)) {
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
                if (!LibraryRules.isContinuation(Objects.requireNonNull(bean.files.get(target.member.owner())))) {
                    MethodFlow flow = enter(target, arguments, handover);
                    fields.putAll(flow == null ? Map.of() : flow.initialized);
                }
            } else if (constructor.owner().startsWith("kotlin/jvm/internal/")) {
                // A bound function reference keeps its object in a field of Kotlin's own base class.
                arguments.stream().filter(Value::reachesBean).forEach(value -> fields.put("receiver", value));
            } else {
                libraries.call(constructor, arguments, handover);
            }
        }
        bean.fieldsOfOther(made.type()).forEach(fields::putIfAbsent);
        return made.position() < 0 ? inside : holder(made.type(), fields);
    }

    Value callOnBean(int opcode, Member method, List<Value> arguments, Handover handover) {
        MethodCode target = dispatch(opcode, method, bean.hierarchy);
        Method advised = target != null && target.is(Opcodes.ACC_PRIVATE) ? null : bean.advised.get(method.signature());
        boolean toSuper = opcode == Opcodes.INVOKESPECIAL;
        if (advised != null && !(toSuper && isOverrideOf(method))) {
            Timing timing = bean.isAsync.test(advised) && handover.equals(Handover.NONE)
                    ? LibraryRules.timingOfResult(code, position)
                    : Timing.NOW;
            add(new Bypass(advised, arguments.subList(1, arguments.size()), handover.then(new Handover(timing, ""))));
            if (!toSuper) {
                return Value.UNKNOWN;
            }
        }
        return MethodCode.hasCode(target)
                ? follow(target, arguments, handover)
                : libraries.call(method, arguments, handover);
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

    Value callLambda(Lambda lambda, List<Value> given, Handover handover) {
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
        return call(opcode, method, method.padded(arguments, opcode != Opcodes.INVOKESTATIC), handover);
    }

    /** Handles a static call, or a call on an object that is neither the bean nor known to hold it. */
    private Value callOutside(Member method, List<Value> arguments, Handover handover) {
        MethodCode target = isWorthReading(method, arguments) ? bean.files.resolve(method) : null;
        return MethodCode.hasCode(target)
                ? follow(target, method.typed(arguments), handover)
                : libraries.call(method, arguments, handover);
    }

    /** Library code is read only if it takes the bean as a specific type. A logger, which takes an Object, is not. */
    private boolean isWorthReading(Member method, List<Value> arguments) {
        if (LibraryRules.isPlatform(method.owner())) {
            return false;
        } else if (bean.isApplicationClass(method.owner())) {
            return true;
        }
        return method.typed(arguments).stream()
                .flatMap(value -> value.origins().stream())
                .anyMatch(origin ->
                        origin instanceof Bean && !Value.BEAN.origins().contains(origin));
    }

    Value follow(@Nullable MethodCode target, List<Value> arguments, Handover handover) {
        MethodFlow flow = target == null ? null : enter(target, arguments, handover);
        return flow == null ? Value.UNKNOWN : flow.result;
    }

    private @Nullable MethodFlow enter(MethodCode target, List<Value> arguments, Handover handover) {
        Invocation invocation = new Invocation(target, arguments);
        add(new Followed(invocation, handover));
        return bean.flowOf(invocation);
    }

    /** Reports a call of every advised method. */
    void bypassAll(Handover handover) {
        bean.advised.values().forEach(each -> add(new Bypass(each, List.of(), handover)));
    }

    private void add(Step step) {
        steps.computeIfAbsent(position, first -> new ArrayList<>()).add(step);
    }

    private static List<Value> withReceiver(Value receiver, List<Value> arguments) {
        List<Value> replaced = new ArrayList<>(arguments);
        replaced.set(0, receiver);
        return replaced;
    }
}
