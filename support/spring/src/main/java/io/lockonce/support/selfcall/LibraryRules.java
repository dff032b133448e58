package io.lockonce.support.selfcall;

import io.lockonce.support.selfcall.Handover.Timing;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.asm.Opcodes;

/** What the scan assumes about code that it does not read. Unless listed here, a callback may run at any time. */
final class LibraryRules {

    private static final List<String> PLATFORM =
            List.of("java/", "javax/", "jakarta/", "jdk/", "kotlin/", "kotlinx/", "org/springframework/", "reactor/");

    private static final Pattern CALLS_BACK_AT_ONCE = Pattern.compile("""
            java/util/(?!concurrent/|Timer).* | java/util/concurrent/(Concurrent|CopyOnWrite|atomic/).*
            | java/lang/(Iterable|Object)\\..* | kotlin/(collections|sequences|text|jvm/internal)/.*
            | org/springframework/(jdbc|retry|core/retry|data/redis/core|util)/.*
            | org/springframework/transaction/support/Transaction(Template|Operations)\\..*
            | io/lockonce/.*Template\\.(execute|change|transition).*
            | kotlinx/coroutines/\\w+\\.(runBlocking|withContext|coroutineScope|supervisorScope|withTimeout).*
            """, Pattern.COMMENTS);

    private static final Pattern BUILDS_RESULT = Pattern.compile("""
            reactor/core/publisher/.* | java/util/concurrent/Complet(ableFuture|ionStage)\\..*
            | kotlinx/coroutines/(flow|reactor)/.*
            """, Pattern.COMMENTS);

    private static final Pattern KEEPS_ARGUMENT = Pattern.compile("""
            (java/util|kotlin/collections)/(?!Optional|stream/).*\\.(add.*|put.*|offer.*|push|set|of|singleton.*|\\w+Of)
            | .*\\.set\\w*MessageListener | java/lang/reflect/Method\\.invoke
            | org/springframework/aop/.*ProxyFactory\\.(<init>|setTarget)
            """, Pattern.COMMENTS);

    private static final Pattern CALLS_BY_NAME = Pattern.compile("""
            org/springframework/.*/(MessageListenerAdapter|ScheduledMethodRunnable)\\.(<init>|setDelegate)
            """, Pattern.COMMENTS);

    private static final Set<String> KEEP_ELEMENTS =
            Set.of("stream", "filter", "sorted", "distinct", "limit", "skip", "peek");
    private static final Set<String> PASS_ELEMENTS = Set.of(
            "map",
            "mapToInt",
            "mapToLong",
            "flatMap",
            "filter",
            "peek",
            "forEachOrdered",
            "anyMatch",
            "allMatch",
            "noneMatch");

    private LibraryRules() {}

    /** Tells whether the method returns a stream that has only elements of its receiver. */
    static boolean keepsElements(Member method) {
        return KEEP_ELEMENTS.contains(method.name())
                && method.descriptor().endsWith(")Ljava/util/stream/Stream;")
                && (method.owner().equals("java/util/stream/Stream")
                        || method.descriptor().startsWith("()"))
                && method.owner().startsWith("java/util/");
    }

    /** Tells whether the method gives its callback the elements of its receiver. */
    static boolean passesElements(Member method) {
        return method.name().equals("forEach")
                || (method.owner().equals("java/util/stream/Stream") && PASS_ELEMENTS.contains(method.name()));
    }

    static boolean isPlatform(String type) {
        for (String prefix : PLATFORM) {
            if (type.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }

    /** Tells whether the method returns its first argument, perhaps boxed or unboxed, and does nothing else with it. */
    static boolean returnsArgument(Member method) {
        String owner = method.owner();
        String name = method.name();
        if (owner.startsWith("java/lang/")) {
            return name.equals("longValue")
                    || name.equals("intValue")
                    || (name.equals("valueOf") && method.descriptor().charAt(2) == ')');
        }
        return owner.equals("java/util/Objects")
                ? name.equals("requireNonNull")
                : owner.equals("kotlin/coroutines/jvm/internal/Boxing") || name.equals("nullOutSpilledVariable");
    }

    /** Tells whether the method may use an argument of type {@code Object} through the interfaces that it has. */
    static boolean keepsArgument(Member method) {
        return matches(KEEPS_ARGUMENT, method);
    }

    /** Tells whether the method arranges for any method of its argument to be called by reflection. */
    static boolean callsByName(Member method) {
        return matches(CALLS_BY_NAME, method);
    }

    /** Tells when the method, called at this position, runs a callback. */
    static Timing timingOf(Member method, MethodCode caller, int position) {
        if (method.owner().startsWith("java/util/stream/")) {
            boolean returned = method.descriptor().endsWith("Stream;")
                    && caller.member.descriptor().endsWith("Stream;");
            return returned || caller.calls("spliterator") || caller.calls("parallel") || caller.calls("parallelStream")
                    ? Timing.LATER
                    : Timing.NOW;
        } else if (matches(CALLS_BACK_AT_ONCE, method) && !keepsArgument(method)) {
            return Timing.NOW;
        }
        return matches(BUILDS_RESULT, method) ? timingOfResult(caller, position) : Timing.LATER;
    }

    /** Tells when the work of a future or publisher runs, if that is created at this position. */
    static Timing timingOfResult(MethodCode caller, int position) {
        boolean dropped = caller.instructions.get(position + 1).opcode() == Opcodes.POP;
        return dropped || caller.calls("subscribe") || caller.calls("launchIn") ? Timing.LATER : Timing.WITH_RESULT;
    }

    /**
     * Kotlin saves locals in such fields while a function is suspended. The path on which it does not suspend runs the
     * same code with the locals intact, so they can be ignored.
     */
    static boolean isSavedLocal(Member field) {
        String name = field.name();
        return name.length() > 2
                && Character.isUpperCase(name.charAt(0))
                && name.charAt(1) == '$'
                && Character.isDigit(name.charAt(2));
    }

    /** Tells whether the class only resumes a suspend function, by calling it again. */
    static boolean isContinuation(ClassFile file) {
        return "kotlin/coroutines/jvm/internal/ContinuationImpl".equals(file.superName);
    }

    private static boolean matches(Pattern pattern, Member method) {
        return pattern.matcher(method.owner() + "." + method.name()).matches();
    }
}
