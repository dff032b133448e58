package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.Messages;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;

/** A function that these bindings call. Their groups do not scope its keys, since stored records have no group. */
record StreamFunction(List<InputBinding> bindings) implements Listener {

    private static final Delivery DIRECT_CALL = () -> false;

    /** A second parameter holds the headers. */
    @Override
    public boolean isPayload(MethodParameter parameter) {
        return parameter.getParameterIndex() == 0;
    }

    @Override
    public @Nullable Object bodyOf(@Nullable Object argument) {
        return Messages.payloadOf(argument);
    }

    @Override
    public Delivery open(ProxyMethodInvocation call) {
        RetryingChannel caller = RetryingChannel.current();
        return caller != null && bindings.contains(caller.binding()) ? caller : DIRECT_CALL;
    }
}
