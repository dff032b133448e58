package io.lockonce.support.selfcall;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.asm.Type;

/** A method or field, as an instruction names it. */
record Member(String owner, String name, String descriptor) {

    static final Member NONE = new Member("", "", "");

    static String signatureOf(Method method) {
        return method.getName() + Type.getMethodDescriptor(method);
    }

    String signature() {
        return name + descriptor;
    }

    boolean isConstructor() {
        return name.equals("<init>");
    }

    Type[] parameters() {
        return Type.getArgumentTypes(descriptor);
    }

    /** Where an argument is the bean, records the type of the parameter that receives it. */
    List<Value> typed(List<Value> arguments) {
        Type[] types = parameters();
        List<Value> typed = new ArrayList<>(arguments);
        for (int i = 0, at = arguments.size() - types.length; i < types.length; i++, at++) {
            if (types[i].getSort() == Type.OBJECT && !types[i].getInternalName().equals("java/lang/Object")) {
                typed.set(at, arguments.get(at).knownAs(types[i].getInternalName()));
            }
        }
        return typed;
    }

    /** Returns a full list of arguments that begins with these. The rest are unknown. */
    List<Value> padded(List<Value> first, boolean withReceiver) {
        return IntStream.range(0, parameters().length + (withReceiver ? 1 : 0))
                .mapToObj(i -> i < first.size() ? first.get(i) : Value.UNKNOWN)
                .toList();
    }

    String shortName() {
        String type = owner.substring(owner.lastIndexOf('/') + 1);
        return isConstructor() ? "new " + type : type + "." + name;
    }
}
