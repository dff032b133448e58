package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotencyDuplicateException;
import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.internal.engine.Work;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.thread.ReplayListener;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import io.lockonce.support.expression.MethodExpression;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.annotation.AnnotationUtils;

/** Runs one method through the steps that its annotations ask for. */
final class IdempotencyInterceptor implements MethodInterceptor {

    private final String description;
    private final EntryPoint entry;
    private final List<Step> steps = new ArrayList<>();
    private final List<RefusalTexts> texts = new ArrayList<>();
    private final List<MethodExpression> failureConditions = new ArrayList<>();
    private final @Nullable MethodInterceptor asyncAdvice;

    /**
     * Reads the method's annotations.
     *
     * @throws SetupException if they cannot work
     */
    IdempotencyInterceptor(AdvisedMethod method) {
        List<Annotation> present = Step.ANNOTATIONS.stream()
                .<Annotation>flatMap(type -> method.annotation(type).stream())
                .toList();
        Class<? extends Annotation> first = present.get(0).annotationType();
        description = method.describe(first);
        AsyncResult async = AsyncRules.resultOf(method, present);
        entry = method.beans().getBeanProvider(EntryPoint.Finder.class).stream()
                .flatMap(kind -> kind.recognise(method, first).stream())
                .findFirst()
                .orElse(EntryPoint.PLAIN);
        if (async != null) {
            AsyncRules.requireNoListener(method, entry);
        }

        for (Annotation declared : present) {
            steps.add(step(method, declared));
            texts.add(RefusalTexts.of(method, declared));
            String condition = String.valueOf(AnnotationUtils.getValue(declared, "failureWhen"));
            if (!condition.isEmpty()) {
                failureConditions.add(
                        MethodExpression.forResult(method, declared.annotationType(), "failureWhen", condition));
            }
        }
        asyncAdvice = async == null ? null : asyncAdvice(method, async.reactive());
    }

    EntryPoint entry() {
        return entry;
    }

    private MethodInterceptor asyncAdvice(AdvisedMethod method, boolean reactive) {
        AsyncMethod shared =
                new AsyncMethod(description, entry, (RecordStep) steps.get(0), texts.get(0), this::context);
        return reactive
                ? method.beans().getBean(ReactiveSupport.class).interceptorFor(method, shared)
                : new StageAdvice(shared);
    }

    private Step step(AdvisedMethod method, Annotation declared) {
        try {
            return method.beans().getBeanProvider(Step.Factory.class).stream()
                    .flatMap(factory -> factory.stepFor(method, declared).stream())
                    .findFirst()
                    .orElseGet(() -> new RecordStep(method, RecordAnnotation.of(declared), entry));
        } catch (IllegalArgumentException | IdempotencyKeyException e) {
            throw method.refuse(declared.annotationType(), "has a wrong attribute.", String.valueOf(e.getMessage()));
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        if (asyncAdvice != null) {
            return asyncAdvice.invoke(invocation);
        }
        Exchange exchange = entry.open(invocation);
        Step.Context call = context((ProxyMethodInvocation) invocation, exchange);
        ReplayListener listener = ReplayListener.replace(null);
        Boolean replayed = null;
        try {
            Object result = runOrSkip(call);
            exchange.finish(result);
            replayed = call.replayed().get();
            return result;
        } finally {
            ReplayListener.replace(listener);
            ReplayListener.tell(listener, replayed);
        }
    }

    private @Nullable Object runOrSkip(Step.Context call) throws Throwable {
        try {
            return run(call, 0);
        } catch (IdempotencyDuplicateException duplicate) {
            // A duplicate that comes out of the listener is about a part of its work, and the rest may not be done.
            if (entry.takesMessages()
                    && duplicate.firstCallCompleted()
                    && !call.method().hasBegun()) {
                call.replayed().set(true);
                return null;
            }
            throw duplicate;
        }
    }

    private Step.Context context(ProxyMethodInvocation invocation, Exchange exchange) {
        MethodProbe.Run method = new MethodProbe.Run();
        return new Step.Context(
                invocation,
                exchange,
                method,
                result -> method.isNotMethodsSuccess()
                        || exchange.hasFailed(result)
                        || failureConditions.stream()
                                .anyMatch(condition -> condition.test(invocation.getArguments(), result)),
                new AtomicBoolean());
    }

    private @Nullable Object run(Step.Context call, int step) throws Throwable {
        if (step < steps.size()) {
            Work next = new Work(() -> run(call, step + 1), call.method()::hasBegun, call.exchange()::returnedFailure);
            try {
                return steps.get(step).run(call, step == 0, next);
            } catch (IdempotencyException refusal) {
                texts.get(step).describe(refusal, !call.method().hasBegun());
                throw refusal;
            }
        }
        call.exchange().beforeWork();
        Object result = call.proceed();
        if (AsyncTypes.isAsyncValue(HttpResults.unwrap(result))) {
            throw new IllegalStateException(description + " returned a future or publisher, whose work it cannot cover."
                    + " Put the annotation on the method that does the work.");
        }
        return result;
    }
}
