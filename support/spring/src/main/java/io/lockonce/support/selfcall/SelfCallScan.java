package io.lockonce.support.selfcall;

import io.lockonce.support.selfcall.BeanFlow.Invocation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/** Scans bean classes, sharing the class files that it has read between them. It is not thread-safe. */
final class SelfCallScan {

    private static final int MAX_PASSES = 6;

    /**
     * What one scan has found.
     *
     * @param unread the classes and methods that could not be read, in which there may be further calls
     */
    record Result(List<SelfCall> calls, Set<String> unread) {}

    private record CallPath(MethodFlow flow, Handover handover, String location) {}

    private final Map<ClassLoader, ClassFiles> files = new HashMap<>();

    /**
     * Returns every chain of calls from a method of the class to an advised one that does not pass the proxy.
     *
     * @param isAsync tells whether an advised method's work goes on after a call of it has returned
     */
    Result scan(Class<?> beanClass, Collection<Method> advised, Predicate<Method> isAsync) {
        ClassFiles classFiles = files.computeIfAbsent(
                Objects.requireNonNullElseGet(beanClass.getClassLoader(), ClassLoader::getSystemClassLoader),
                ClassFiles::new);
        List<String> names = typesOf(beanClass);
        if (!classFiles.mayLeadTo(names, advised)) {
            return new Result(List.of(), Set.of());
        }
        Map<String, Method> bySignature = new LinkedHashMap<>();
        advised.forEach(method -> bySignature.putIfAbsent(Member.signatureOf(method), method));
        BeanFlow bean = new BeanFlow(classFiles, classFiles.hierarchyOf(names), bySignature, isAsync);
        for (String name : names) {
            if (classFiles.get(name) == null && !name.startsWith("java/")) {
                bean.unread.add(name.replace('/', '.'));
            }
        }
        List<SelfCall> calls = findCalls(bean);
        for (int pass = 1; pass < MAX_PASSES && bean.startOver(); pass++) {
            calls = findCalls(bean);
        }
        return new Result(calls, bean.unread);
    }

    /** A JDK proxy or a lambda has no class file, and no code that could call back. */
    private static List<String> typesOf(Class<?> beanClass) {
        List<Class<?>> types = new ArrayList<>();
        if (!Proxy.isProxyClass(beanClass) && !beanClass.isHidden()) {
            for (Class<?> type = beanClass; type != null; type = type.getSuperclass()) {
                types.add(type);
            }
        }
        int classes = types.size();
        types.addAll(ClassUtils.getAllInterfacesForClassAsSet(beanClass));
        for (int i = classes; i < types.size(); i++) {
            types.addAll(List.of(types.get(i).getInterfaces()));
        }
        return types.stream().distinct().map(Type::getInternalName).toList();
    }

    private static List<SelfCall> findCalls(BeanFlow bean) {
        List<SelfCall> calls = new ArrayList<>();
        Set<MethodCode> reached = new HashSet<>();
        List<MethodCode> hidden = new ArrayList<>();
        for (ClassFile file : bean.hierarchy) {
            // Skip inherited JDK methods, such as Function.andThen. They are followed only if the bean calls them.
            for (MethodCode method : file.name.startsWith("java/") ? List.<MethodCode>of() : file.methods.values()) {
                if (isCalledFromOutside(bean, method)) {
                    walk(bean, method, reached, calls);
                } else if (method.is(Opcodes.ACC_PRIVATE) && !method.is(Opcodes.ACC_SYNTHETIC | Opcodes.ACC_NATIVE)) {
                    hidden.add(method);
                }
            }
        }
        // A private method that nothing calls is assumed to be called by reflection, as a fallback is.
        hidden.removeIf(method -> reached.contains(method) || method.is(Opcodes.ACC_STATIC));
        hidden.forEach(method -> walk(bean, method, reached, calls));
        return calls;
    }

    private static boolean isCalledFromOutside(BeanFlow bean, MethodCode method) {
        Member member = method.member;
        if (method.instructions.isEmpty() || (method.is(Opcodes.ACC_SYNTHETIC) && !method.is(Opcodes.ACC_BRIDGE))) {
            return false;
        } else if (member.isConstructor()) {
            return member.owner().equals(bean.hierarchy.get(0).name);
        } else if (method.is(Opcodes.ACC_PRIVATE)) {
            return method.isContainerCallback();
        } else if (method.is(Opcodes.ACC_STATIC)) {
            return !LibraryRules.isPlatform(member.owner());
        } else if (method.isGenericBridge()
                || !method.equals(ClassFiles.resolve(bean.hierarchy, member.signature(), true))) {
            return false;
        }
        // A final method runs on the CGLIB proxy itself, so its calls are advised. A JDK proxy calls it on the bean.
        return !method.is(Opcodes.ACC_FINAL)
                || method.isContainerCallback()
                || bean.hierarchy.stream()
                        .anyMatch(file -> file.isInterface
                                && file.methods.values().stream()
                                        .anyMatch(each -> each.member.name().equals(member.name())));
    }

    private static void walk(BeanFlow bean, MethodCode caller, Set<MethodCode> reached, List<SelfCall> calls) {
        MethodFlow first = new MethodFlow(bean, caller);
        first.run(argumentsOf(caller));
        if (!LibraryRules.isPlatform(caller.member.owner())) {
            first.handOverResult();
        }
        Set<Map.Entry<Invocation, Handover.Timing>> seen = new HashSet<>();
        Deque<CallPath> paths = new ArrayDeque<>(List.of(new CallPath(first, Handover.NONE, caller.sourceFile)));
        while (!paths.isEmpty()) {
            CallPath path = paths.remove();
            reached.add(path.flow().code);
            path.flow().steps.forEach((position, steps) -> {
                String location = locate(path, position);
                for (MethodFlow.Step step : steps) {
                    if (step instanceof MethodFlow.Bypass bypass) {
                        calls.add(report(caller.member, bypass, path.handover(), location));
                    } else if (step instanceof MethodFlow.Followed call) {
                        Handover handover = path.handover().then(call.handover());
                        MethodFlow next = seen.add(Map.entry(call.target(), handover.timing()))
                                ? bean.flowOf(call.target())
                                : null;
                        if (next != null) {
                            paths.add(new CallPath(next, handover, location));
                        }
                    }
                }
            });
        }
    }

    private static List<Value> argumentsOf(MethodCode method) {
        List<Value> arguments = new ArrayList<>(method.is(Opcodes.ACC_STATIC) ? List.of() : List.of(Value.BEAN));
        for (int i = 0, count = method.member.parameters().length; i < count; i++) {
            arguments.add(Value.of(new Value.Argument("#" + i)));
        }
        return arguments;
    }

    /** Returns the file and line. For a compiler-generated method other than a lambda, returns the caller's. */
    private static String locate(CallPath path, int position) {
        MethodCode code = path.flow().code;
        String name = code.member.name();
        if (code.is(Opcodes.ACC_BRIDGE) || name.startsWith("access$") || name.endsWith("$default")) {
            return path.location();
        }
        int line = code.instructions.get(position).line();
        return line == 0 ? code.sourceFile : code.sourceFile + ":" + line;
    }

    private static SelfCall report(Member caller, MethodFlow.Bypass bypass, Handover before, String location) {
        return new SelfCall(
                caller,
                bypass.callee(),
                bypass.arguments().stream().map(Value::path).toList(),
                before.then(bypass.handover()),
                location);
    }
}
