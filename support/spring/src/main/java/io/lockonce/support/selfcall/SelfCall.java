package io.lockonce.support.selfcall;

import java.lang.reflect.Method;
import java.util.List;
import org.springframework.util.StringUtils;

/**
 * A call that reaches an advised method without passing the proxy.
 *
 * @param callerClass the name of the class that declares the method in which the way to the call begins
 * @param callerName that method's name, or {@code <init>}
 * @param callerSignature its name and descriptor
 * @param arguments for each of the callee's parameters, a path from one of the caller's, such as {@code #0.id}, or else
 *     an empty string
 * @param handover what stands between the caller and the call
 * @param location the source file and line of the call
 */
public record SelfCall(
        String callerClass,
        String callerName,
        String callerSignature,
        Method callee,
        List<String> arguments,
        Handover handover,
        String location) {

    /** Ends the path to any element of a collection or array. */
    public static final String ELEMENT = ".iterator.next";

    /** Tells whether the way begins in this method. */
    public boolean isFrom(Method method) {
        return callerName.equals(method.getName()) && callerSignature.equals(Member.signatureOf(method));
    }

    /** Returns the step in a path that stands for a method with no parameters. */
    public static String property(String getter) {
        return getter.length() > 3 && getter.startsWith("get") ? StringUtils.uncapitalize(getter.substring(3)) : getter;
    }
}
