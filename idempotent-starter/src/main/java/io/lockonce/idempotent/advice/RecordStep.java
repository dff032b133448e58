package io.lockonce.idempotent.advice;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.engine.AsyncCall;
import io.lockonce.idempotent.engine.IdempotencyEngine;
import io.lockonce.idempotent.engine.Observations;
import io.lockonce.idempotent.engine.ObservedCall;
import io.lockonce.idempotent.engine.Recorder;
import io.lockonce.idempotent.engine.Stores;
import io.lockonce.idempotent.engine.TransactionPlan;
import io.lockonce.idempotent.engine.Work;
import io.lockonce.idempotent.result.ValueFormat;
import io.lockonce.internal.Keys;
import io.lockonce.support.AdvisedMethod;
import io.lockonce.support.Durations;
import io.lockonce.support.MethodExpression;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotationAttributes;
import reactor.util.context.Context;

/** Carries out one annotation that keeps a record. */
final class RecordStep implements Step {

    private final IdempotencyEngine engine;
    private final Observations observations;
    private final Strategy strategy;
    private final String name;
    private final @Nullable MethodExpression key;
    private final Payload payload;
    private final UnaryOperator<IdempotencyRequest> settings;
    private final Recorder recorder;
    private final ValueFormat format;
    private final boolean asynchronous;

    RecordStep(AdvisedMethod method, Declaration declared, EntryPoint entry) {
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
        payload = new Payload(method, declared, entry);
        AsyncResult async = AsyncResult.of(method);
        asynchronous = async != null;
        if ((async == null || !async.reactive()) && DefaultCallerResolver.standsAlone(beans)) {
            throw method.refuse(
                    declared.type(),
                    "is not reactive, so the application's ReactiveCallerResolver cannot tell its tenant and user.",
                    DefaultCallerResolver.REMEDY);
        }
        format = new ValueFormat(beans.getBean(ResultCodec.class), async == null ? method.returnType() : async.value());
        if (format.isStream()) {
            throw method.refuse(
                    declared.type(),
                    "returns a stream, which cannot be replayed.",
                    "Return the data, or where to get it.");
        }
        name = method.resolveName(declared.name());
        observations = beans.getBean(Observations.class);
        observations.declare(name);
        settings = settings(method, declared);
        IdempotencyRequest.Settings sample =
                settings.apply(IdempotencyRequest.ofKey(name, "key")).settings();
        Stores stores = beans.getBean(Stores.class);
        TransactionPlan plan = async != null
                ? null
                : DeclaredTransactions.of(method, declared.type(), stores.joinsTransactions(sample));
        recorder = stores.recorder(sample, plan, DeclaredTransactions.name(method));
        if (strategy == Strategy.TOKEN) {
            beans.getBean(TokenOperations.class).declare(name, sample.anonymous());
        }
    }

    private static UnaryOperator<IdempotencyRequest> settings(AdvisedMethod method, Declaration declared) {
        AnnotationAttributes common = declared.common();
        Duration retention = duration(method, "The retention", declared.retention());
        Duration wait = duration(method, "waitTime", common.getString("waitTime"));
        boolean transactional = common.getBoolean("transactional");
        boolean anonymous = common.getBoolean("anonymous");
        UnknownOutcome onUnknownOutcome = common.getEnum("onUnknownOutcome");
        return plain -> {
            IdempotencyRequest request =
                    plain.transactional(transactional).anonymous(anonymous).onUnknownOutcome(onUnknownOutcome);
            request = retention == null ? request : request.retention(retention);
            return wait == null ? request : request.waitTime(wait);
        };
    }

    private static @Nullable Duration duration(AdvisedMethod method, String what, String text) {
        return text.isEmpty() ? null : Durations.parse(what, method.resolve(text));
    }

    @Override
    public @Nullable Object run(Context call, boolean outermost, Work next) throws Throwable {
        return observations
                .observe(
                        name,
                        () -> engine.execute(
                                request(call),
                                recorder,
                                outermost ? call.exchange().format(format) : format,
                                next))
                .get();
    }

    /** Begins to observe an asynchronous call, whose parent observation may be in this context. */
    ObservedCall observe(Function<Object, @Nullable Object> context) {
        return observations.start(name, context);
    }

    /** Reads an asynchronous call, and returns what prepares it once its caller is known. */
    Function<Caller, AsyncCall> read(Context call) {
        IdempotencyRequest request = request(call);
        return caller ->
                engine.prepare(request.caller(caller), recorder, call.exchange().format(format));
    }

    private IdempotencyRequest request(Context call) {
        Exchange exchange = call.exchange();
        IdempotencyRequest plain = switch (strategy) {
            case KEY -> IdempotencyRequest.ofKey(name, keyText(call));
            case CLIENT_KEY -> IdempotencyRequest.ofClientKey(name, exchange.clientKey());
            case TOKEN -> IdempotencyRequest.ofToken(name, key == null ? exchange.token() : keyText(call));
            case SUBMIT -> IdempotencyRequest.ofSubmit(name, null);
        };
        return settings.apply(plain)
                .payload(payload.of(call))
                .failureWhen(call.isFailure())
                .consumerGroup(exchange.consumerGroup());
    }

    private String keyText(Context call) {
        try {
            return asynchronous
                    ? OriginProbe.originOf((ProxyMethodInvocation) call.invocation())
                            .key()
                            .get()
                    : Objects.requireNonNull(key).text(call.arguments());
        } catch (IllegalArgumentException e) {
            throw new IdempotencyKeyException("Operation " + Keys.quote(name) + " was given no usable key.", e);
        }
    }
}
