package io.lockonce.support.selfcall;

import io.lockonce.support.selfcall.Handover.Timing;
import io.lockonce.support.selfcall.Value.Bean;
import io.lockonce.support.selfcall.Value.Holder;
import io.lockonce.support.selfcall.Value.Lambda;
import io.lockonce.support.selfcall.Value.Origin;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;

/** Simulates code that the scan does not read: it calls the callbacks that it is given, and the bean's interfaces. */
final class LibraryCalls {

    private final BeanFlow bean;
    private final MethodFlow flow;

    /** Stops the recursion when a callback passes itself on. */
    private final Set<Origin> beingHandedOver = new HashSet<>();

    LibraryCalls(BeanFlow bean, MethodFlow flow) {
        this.bean = bean;
        this.flow = flow;
    }

    /** Applies {@link LibraryRules} to the arguments of a method that is not read, and returns its result. */
    Value call(Member method, List<Value> arguments, Handover outer) {
        Timing timing = LibraryRules.timingOf(method, flow.code, flow.position);
        Handover handover = outer.then(new Handover(timing, method.shortName()));
        Value element = LibraryRules.passesElements(method) ? arguments.get(0).along(SelfCall.ELEMENT) : Value.UNKNOWN;
        Type[] types = method.parameters();
        int receivers = arguments.size() - types.length;
        List<Value> typed = method.typed(arguments);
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
            if (untyped && LibraryRules.callsByName(method)) {
                flow.bypassAll(handover);
            } else if (!untyped || LibraryRules.keepsArgument(method)) {
                callInterface(argument, untyped, handover);
            }
        }
        return LibraryRules.keepsElements(method) ? arguments.get(0) : Value.UNKNOWN;
    }

    /** Simulates a call of every lambda in the value, and of every method of an object in it that holds the bean. */
    void callBack(Value value, Value firstArgument, Handover handover) {
        for (Origin origin : value.origins()) {
            if (origin instanceof Bean || !Value.of(origin).reachesBean() || !beingHandedOver.add(origin)) {
                continue;
            }
            if (origin instanceof Lambda lambda) {
                callBack(flow.callLambda(lambda, List.of(firstArgument), handover), Value.UNKNOWN, handover);
            } else if (origin instanceof Holder holder) {
                for (MethodCode method : visibleMethodsOf(holder)) {
                    Value returned =
                            flow.follow(method, method.member.padded(List.of(Value.of(holder)), true), handover);
                    callBack(returned, Value.UNKNOWN, handover);
                }
            }
            beingHandedOver.remove(origin);
        }
    }

    private List<MethodCode> visibleMethodsOf(Holder holder) {
        List<ClassFile> hierarchy = bean.files.hierarchyOf(holder.type());
        return hierarchy.stream()
                .filter(file -> !LibraryRules.isPlatform(file.name))
                .flatMap(file -> file.methods.values().stream())
                .filter(method -> MethodCode.hasCode(method) && !method.member.isConstructor())
                .filter(method -> method.equals(ClassFiles.resolve(hierarchy, method.member.signature(), true)))
                .toList();
    }

    /** Simulates the calls that a library makes when it gets the bean as a {@code Runnable}, a listener or the like. */
    void callInterface(Value value, boolean anyInterface, Handover handover) {
        for (Origin origin : value.origins()) {
            if (origin instanceof Bean handed && beingHandedOver.add(origin)) {
                for (Member method : bean.abstractMethodsOf(handed.knownAs(), anyInterface)) {
                    flow.callOnBean(
                            Opcodes.INVOKEINTERFACE, method, method.padded(List.of(Value.BEAN), true), handover);
                }
                beingHandedOver.remove(origin);
            }
        }
    }
}
