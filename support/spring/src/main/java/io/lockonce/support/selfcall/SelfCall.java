package io.lockonce.support.selfcall;

import java.lang.reflect.Method;
import java.util.List;
import org.springframework.util.StringUtils;

/**
 * A call that reaches an advised method without passing the proxy.
 *
 * @param caller the method in which the chain of calls begins
 * @param arguments for each of the callee's parameters, a path from one of the caller's, such as {@code #0.id}, or else
 *     an empty string
 * @param handover when the call runs, and who runs it
 * @param location the source file and line of the call
 */
record SelfCall(Member caller, Method callee, List<String> arguments, Handover handover, String location) {

    /** Ends the path to any element of a collection or array. */
    static final String ELEMENT = ".iterator.next";

    /** Tells whether the chain of calls begins in this method. */
    boolean isFrom(Method method) {
        return caller.name().equals(method.getName()) && caller.signature().equals(Member.signatureOf(method));
    }

    String callerClass() {
        return caller.owner().replace('/', '.');
    }

    /** Returns the step in a path that stands for a method with no parameters. */
    static String property(String getter) {
        return getter.length() > 3 && getter.startsWith("get") ? StringUtils.uncapitalize(getter.substring(3)) : getter;
    }
}
