package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.payload.DetailedPayload;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;

/** Adapts one annotated method to the framework that calls it, such as Kafka. The defaults fit a plain method. */
public interface EntryPoint {

    /** A method that no framework calls. */
    EntryPoint PLAIN = new EntryPoint() {
        @Override
        public boolean mayBeAsync() {
            return true;
        }

        @Override
        public @Nullable UnaryOperator<@Nullable Object> detailOf(MethodParameter parameter) {
            return HttpResults.WEB ? HttpResults::head : null;
        }
    };

    /** Tells whether the framework waits for an {@link AsyncResult} to complete. */
    default boolean mayBeAsync() {
        return false;
    }

    /** Tells whether the method is an HTTP handler, whose exchanges have an {@link Arrival}. */
    default boolean takesRequests() {
        return false;
    }

    /** Tells whether calls bring a key or token that is not among the arguments. */
    default boolean bringsKey() {
        return false;
    }

    /** Tells whether a record in format 1 may also hold the arguments that are no part of the payload. */
    default boolean takesMessages() {
        return false;
    }

    /** Tells whether this argument is a part of the payload, which a duplicate must repeat. */
    default boolean isPayload(MethodParameter parameter) {
        return true;
    }

    /** Returns what picks the {@linkplain DetailedPayload details} from this argument, or null if it has none. */
    default @Nullable UnaryOperator<@Nullable Object> detailOf(MethodParameter parameter) {
        return null;
    }

    /** Returns the part of an argument that a redelivery repeats, without the envelope. */
    default @Nullable Object payloadOf(@Nullable Object argument) {
        return argument;
    }

    /** Begins one call. */
    default Exchange open(MethodInvocation call) {
        return new Exchange() {};
    }

    /**
     * Begins one asynchronous call, on any thread. Of the exchange, {@code beforeWork} and {@code finish} are not used.
     *
     * @param context looks an entry up in the subscriber context, or in what a {@link ThreadContext} has captured
     */
    default Exchange openAsync(MethodInvocation call, Function<Object, @Nullable Object> context) {
        return new Exchange() {};
    }

    /** A bean that recognises the methods which one kind of framework calls, such as HTTP handlers. */
    interface Finder {

        /**
         * Returns the method's entry point, if it is of this kind.
         *
         * @throws SetupException if it is, but cannot be made idempotent
         */
        Optional<EntryPoint> recognise(AdvisedMethod method, Class<? extends Annotation> annotation);
    }
}
