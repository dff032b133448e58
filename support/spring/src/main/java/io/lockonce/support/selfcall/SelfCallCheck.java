package io.lockonce.support.selfcall;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.core.KotlinDetector;
import org.springframework.core.NativeDetector;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.log.LogAccessor;
import org.springframework.util.ReflectionUtils;

/** Collects the calls through {@code this} that would skip an annotation, to refuse them all at once. */
public final class SelfCallCheck {

    private static final LogAccessor LOG = new LogAccessor(SelfCallCheck.class);

    private static final String ON_PURPOSE = " (If it is meant to skip the annotation, write DirectCall.on(this).)";

    private final SelfCallScan scan = new SelfCallScan();

    /** One problem for each annotation, callee and line, even if several chains of calls lead there. */
    private final Map<List<Object>, SetupException> findings = new LinkedHashMap<>();

    /** Scans one class, given its annotated methods. A native image was scanned when it was built. */
    public void add(Class<?> beanClass, List<AdvisedMethod> methods, List<Class<? extends Annotation>> types) {
        if (methods.isEmpty() || NativeDetector.inNativeImage()) {
            return;
        }
        Map<Method, AdvisedMethod> advised = new LinkedHashMap<>();
        methods.forEach(method -> advised.put(method.method(), method));
        SelfCallScan.Result result = scan.scan(
                beanClass,
                advised.keySet(),
                method -> !KotlinDetector.isSuspendingFunction(method)
                        && AsyncTypes.isAsync(Objects.requireNonNull(advised.get(method))));
        if (!result.unread().isEmpty()) {
            LOG.warn("Lockonce cannot read the code of " + String.join(", ", result.unread()) + ". A call through"
                    + " this in there would skip the annotations of " + beanClass.getName() + " unnoticed.");
        }
        for (SelfCall call : result.calls()) {
            AdvisedMethod callee = Objects.requireNonNull(advised.get(call.callee()));
            Optional<AdvisedMethod> caller = methods.stream()
                    .filter(method -> call.isFrom(method.method()))
                    .findFirst();
            for (Class<? extends Annotation> type : types) {
                callee.annotation(type)
                        .flatMap(needed -> whyUncovered(call, caller, callee, needed))
                        .ifPresent(why -> findings.putIfAbsent(
                                List.of(type, callee.beanClass(), call.callee(), call.location()),
                                new SetupException(
                                        describe(call, callee.describe(type)) + why,
                                        cure(call, beanClass) + ON_PURPOSE)));
            }
        }
    }

    /** Throws a {@link SetupException} if any call was found. */
    public void requireNone() {
        if (!findings.isEmpty()) {
            throw SetupException.of(List.copyOf(findings.values()));
        }
    }

    /** Returns empty for a safe call. Otherwise returns why the caller's annotation is not enough, if it has one. */
    private static Optional<String> whyUncovered(
            SelfCall call, Optional<AdvisedMethod> caller, AdvisedMethod callee, Annotation needed) {
        Optional<? extends Annotation> held = caller.flatMap(method -> method.annotation(needed.annotationType()));
        if (held.isEmpty()) {
            return Optional.of("");
        }
        boolean inTime = switch (call.handover().timing()) {
            case NOW -> true;
            case WITH_RESULT -> AsyncTypes.isAsync(caller.orElseThrow());
            case LATER -> false;
        };
        if (!inTime) {
            return Optional.of(
                    " The caller's own annotation does not cover work that may run later or on another thread.");
        }
        return new ProtectedResource(caller.orElseThrow(), held.get())
                        .covers(new ProtectedResource(callee, needed), call.arguments())
                ? Optional.empty()
                : Optional.of(" The caller's own annotation may stand for another name, key or mode.");
    }

    private static String describe(SelfCall call, String callee) {
        Handover handover = call.handover();
        String caller = call.caller().isConstructor()
                ? "the constructor of " + call.callerClass()
                : call.callerClass() + "." + call.caller().name();
        return callee + " would be skipped, because " + caller + " calls it through this (" + call.location() + ")"
                + (handover.recipient().isEmpty() ? "." : ", by way of " + handover.recipient() + ".");
    }

    private static String cure(SelfCall call, Class<?> beanClass) {
        if (beanClass.isInterface() || Proxy.isProxyClass(beanClass) || beanClass.isHidden()) {
            return "Move the calling method to another bean.";
        } else if (runsDuringCreation(call, beanClass)) {
            return "The bean has no proxy yet at that time: move this to an ApplicationRunner that injects the bean,"
                    + " and use the injected one.";
        }
        boolean inherited = !call.callerClass().equals(beanClass.getName());
        return "Inject the bean into a field of its own with @Lazy @Autowired, and use that in place of this"
                + (inherited ? ", in an override if the caller is not yours." : ".");
    }

    private static boolean runsDuringCreation(SelfCall call, Class<?> beanClass) {
        return call.caller().isConstructor()
                || call.caller().name().equals("afterPropertiesSet")
                || Stream.of(ReflectionUtils.getAllDeclaredMethods(beanClass))
                        .anyMatch(method -> call.isFrom(method)
                                && MergedAnnotations.from(method).isPresent("jakarta.annotation.PostConstruct"));
    }
}
