package io.lockonce.support.selfcall;

import java.lang.reflect.Method;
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

    String shortName() {
        String type = owner.substring(owner.lastIndexOf('/') + 1);
        return isConstructor() ? "new " + type : type + "." + name;
    }
}
