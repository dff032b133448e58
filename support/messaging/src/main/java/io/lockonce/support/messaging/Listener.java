package io.lockonce.support.messaging;

import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;

/** One annotated listener method, as its broker's adapter sees it. */
public interface Listener {

    /** Tells whether the parameter holds the message's body. Headers, sessions and channels do not. */
    boolean isPayload(MethodParameter parameter);

    /** Returns the body of one message, or the argument itself if it is no envelope. */
    @Nullable
    Object bodyOf(@Nullable Object argument);

    /** Begins one call of the method. */
    Delivery open(ProxyMethodInvocation call);
}
