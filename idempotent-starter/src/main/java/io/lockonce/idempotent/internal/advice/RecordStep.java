package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.OnDuplicate;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.internal.caller.DefaultCallerResolver;
import io.lockonce.idempotent.internal.engine.AsyncCall;
import io.lockonce.idempotent.internal.engine.CallObservation;
import io.lockonce.idempotent.internal.engine.CallResult;
import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.IssuedTokens;
import io.lockonce.idempotent.internal.engine.Observations;
import io.lockonce.idempotent.internal.engine.OperationStore;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.engine.Recorder;
import io.lockonce.idempotent.internal.engine.Work;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.internal.Keys;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.expression.Durations;
import io.lockonce.support.expression.MethodExpression;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationAttributes;
import org.springframework.util.ClassUtils;
import reactor.util.context.Context;

/** Carries out one annotation that keeps a record. */
final class RecordStep implements Step {

    private final IdempotencyEngine engine;
    private final Observations observations;
    private final Strategy strategy;
    private final String name;
    private final @Nullable MethodExpression key;
    private final PayloadSelector payload;
    private final UnaryOperator<IdempotencyRequest> settings;
    private final Recorder recorder;
    private final ResultFormat format;
    private final boolean asynchronous;
    private final OnDuplicate onDuplicate;

    RecordStep(AdvisedMethod method, RecordAnnotation declared, EntryPoint entry) {
        ConfigurableListableBeanFactory beans = method.beans();
        engine = beans.getBean(IdempotencyEngine.class);
        strategy = declared.strategy();
        key = declared.key().isEmpty()
                ? null
                : MethodExpression.forKey(method, declared.type(), declared.keyAttribute(), declared.key());
        if (key == null && strategy != Strategy.SUBMIT && !entry.bringsKey()) {
            throw method.refuse(
                    declared.type(),
                    "has no " + declared.keyAttribute() + ", and is not an HTTP handler that could read one.",
                    "Set " + declared.keyAttribute() + " to an expression such as \"#request.id\".");
        }
        payload = new PayloadSelector(method, declared, entry);
        AsyncResult async = AsyncResult.of(method);
        asynchronous = async != null;
        if ((async == null || !async.reactive()) && DefaultCallerResolver.standsAlone(beans)) {
            throw method.refuse(
                    declared.type(),
                    "is not reactive, so the application's ReactiveCallerResolver cannot tell its tenant and user.",
                    DefaultCallerResolver.REMEDY);
        }
        ResultFormats results = beans.getBean(ResultFormats.class);
        ResolvableType result = async == null ? method.returnType() : async.value();
        onDuplicate = onDuplicate(declared, entry, result.toClass());
        if (onDuplicate == OnDuplicate.REPLAY) {
            results.check(method, declared.type(), result, async == null && entry.bringsKey());
        }
        format = results.format(result, method.beanClass());
        name = method.resolveName(declared.common().getString("name"));
        observations = beans.getBean(Observations.class);
        observations.declare(name);
        settings = settings(method, declared);
        IdempotencyRequest.Settings sample = settings.apply(plain(() -> "key")).settings();
        results.checkRecordFor(sample.recordFor());
        OperationStore store = beans.getBean(RecordStoreRegistry.class).declare(name, sample.store());
        if (async != null) {
            AsyncRules.requireLease(method, store);
        }
        TransactionPlan plan = async != null
                ? null
                : beans.getBean(TransactionPlans.class)
                        .declared(
                                method,
                                declared.type(),
                                store.joinsTransactions(strategy, sample.transactional(), true));
        recorder = store.recorder(sample, plan, TransactionPlans.name(method));
        if (async == null && !sample.transactional()) {
            beans.getBean(TransactionPlans.class).noteLeased(method);
        }
        if (strategy == Strategy.TOKEN) {
            beans.getBean(IssuedTokens.class).declare(name, sample.anonymous());
        }
    }

    /** A listener that returns a status for its broker must return it again, or its duplicate is not acknowledged. */
    private static OnDuplicate onDuplicate(RecordAnnotation declared, EntryPoint entry, Class<?> result) {
        boolean status = result.isEnum() || (ClassUtils.isPrimitiveOrWrapper(result) && !ClassUtils.isVoidType(result));
        return entry.takesMessages() && status
                ? OnDuplicate.REPLAY
                : declared.common().getEnum("onDuplicate");
    }

    private static UnaryOperator<IdempotencyRequest> settings(AdvisedMethod method, RecordAnnotation declared) {
        AnnotationAttributes common = declared.common();
        Duration retention = duration(method, "The retention", declared.retention());
        Duration wait = duration(method, "waitTime", common.getString("waitTime"));
        boolean transactional = common.getBoolean("transactional");
        String store = method.resolve(common.getString("store"));
        boolean anonymous = common.getBoolean("anonymous");
        UnknownOutcome onUnknownOutcome = common.getEnum("onUnknownOutcome");
        boolean shared = Boolean.TRUE.equals(common.get("shared"));
        Class<? extends Throwable>[] retryFor = exceptions(common, "retryFor");
        Class<? extends Throwable>[] recordFor = exceptions(common, "recordFor");
        return plain -> {
            IdempotencyRequest request =
                    plain.transactional(transactional).anonymous(anonymous).onUnknownOutcome(onUnknownOutcome);
            request = store.isEmpty() ? request : request.store(store);
            request = shared ? request.shared(true) : request;
            request = retryFor.length == 0 ? request : request.retryFor(retryFor);
            request = recordFor.length == 0 ? request : request.recordFor(recordFor);
            request = retention == null ? request : request.retention(retention);
            return wait == null ? request : request.waitTime(wait);
        };
    }

    @SuppressWarnings("unchecked") // As each annotation declares it.
    private static Class<? extends Throwable>[] exceptions(AnnotationAttributes common, String attribute) {
        return (Class<? extends Throwable>[]) common.getClassArray(attribute);
    }

    private static @Nullable Duration duration(AdvisedMethod method, String what, String text) {
        return text.isEmpty() ? null : Durations.parse(what, method.resolve(text));
    }

    @Override
    public @Nullable Object run(Context call, boolean outermost, Work next) throws Throwable {
        CallResult ended = observations.observe(
                name, () -> engine.execute(request(call), recorder, outermost ? outermostFormat(call) : format, next));
        if (ended.isReplay()) {
            call.replayed().set(true);
        }
        return ended.get();
    }

    private ResultFormat outermostFormat(Context call) {
        return onDuplicate == OnDuplicate.REJECT ? format : call.exchange().format(format);
    }

    /** Begins to observe an asynchronous call, whose parent observation may be in this context. */
    CallObservation observe(Function<Object, @Nullable Object> context) {
        return observations.start(name, context);
    }

    /** Reads an asynchronous call, and returns what prepares it once its caller is known. */
    Function<Caller, AsyncCall> read(Context call, Function<Object, @Nullable Object> context) {
        IdempotencyRequest request = request(call);
        return caller ->
                engine.prepare(request, caller, context, recorder, outermostFormat(call), call.method()::hasBegun);
    }

    private IdempotencyRequest plain(Supplier<String> key) {
        return switch (strategy) {
            case KEY -> IdempotencyRequest.ofKey(name, key.get());
            case CLIENT_KEY -> IdempotencyRequest.ofClientKey(name, key.get());
            case TOKEN -> IdempotencyRequest.ofToken(name, key.get());
            case SUBMIT -> IdempotencyRequest.ofSubmit(name, null);
        };
    }

    private IdempotencyRequest request(Context call) {
        Exchange exchange = call.exchange();
        IdempotencyRequest plain = plain(() ->
                key != null ? keyText(call) : strategy == Strategy.TOKEN ? exchange.token() : exchange.clientKey());
        return settings.apply(plain)
                .onDuplicate(onDuplicate)
                .payload(payload.of(call))
                .failureWhen(call.isFailure())
                .consumerGroup(exchange.consumerGroup());
    }

    private String keyText(Context call) {
        try {
            return asynchronous
                    ? OriginProbe.originOf(call.invocation()).key().get()
                    : Objects.requireNonNull(key).text(call.arguments());
        } catch (IllegalArgumentException e) {
            throw new IdempotencyKeyException("Operation " + Keys.quote(name) + " was given no usable key.", e);
        }
    }
}
