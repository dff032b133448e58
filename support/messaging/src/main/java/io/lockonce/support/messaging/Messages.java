package io.lockonce.support.messaging;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Headers;
import org.springframework.messaging.support.MessageHeaderAccessor;

/** Spring Messaging's own envelopes, which the listeners of most brokers can take. */
public final class Messages {

    private static final List<Class<?>> HEADERS = List.of(MessageHeaders.class, MessageHeaderAccessor.class);

    private Messages() {}

    /** Tells whether the parameter is neither a header nor one of the broker's {@code others}. */
    public static boolean isPayload(MethodParameter parameter, List<Class<?>> others) {
        return !parameter.hasParameterAnnotation(Header.class)
                && !parameter.hasParameterAnnotation(Headers.class)
                && Stream.concat(HEADERS.stream(), others.stream())
                        .noneMatch(type -> type.isAssignableFrom(parameter.getParameterType()));
    }

    /** The same for a broker with its own {@code message} type, which beside a converted body brings only headers. */
    public static boolean isPayload(
            MethodParameter parameter, ListenerMethod method, Class<?> message, List<Class<?>> others) {
        Predicate<MethodParameter> converted =
                each -> isPayload(each, others) && !message.isAssignableFrom(each.getParameterType());
        return method.advised().parameters().stream().anyMatch(converted)
                ? converted.test(parameter)
                : isPayload(parameter, others);
    }

    /** Returns a {@link Message}'s payload, or else the argument. */
    public static @Nullable Object payloadOf(@Nullable Object argument) {
        return argument instanceof Message<?> message ? message.getPayload() : argument;
    }
}
