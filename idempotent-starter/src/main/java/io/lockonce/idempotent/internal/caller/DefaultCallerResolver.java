package io.lockonce.idempotent.internal.caller;

import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.ReactiveCallerResolver;
import org.springframework.beans.factory.ListableBeanFactory;

/** A resolver of Lockonce's own, as opposed to the application's, which reactive methods could not stand in for. */
public interface DefaultCallerResolver extends CallerResolver {

    /** What an application must do that has only a reactive resolver. */
    String REMEDY = "Declare a CallerResolver bean as well.";

    /** Tells whether the application names its callers for reactive methods alone, so others would mix them up. */
    static boolean standsAlone(ListableBeanFactory beans) {
        return beans.getBean(CallerResolver.class) instanceof DefaultCallerResolver
                && beans.getBeanProvider(ReactiveCallerResolver.class).getIfAvailable() != null;
    }

    /** Returns the resolver for calls that are not reactive, which refuses them if it would mix up their callers. */
    static CallerResolver forBlockingCalls(ListableBeanFactory beans) {
        return !standsAlone(beans)
                ? beans.getBean(CallerResolver.class)
                : () -> {
                    throw new IllegalStateException(
                            "The ReactiveCallerResolver cannot name the caller of a call that is not reactive. "
                                    + REMEDY);
                };
    }
}
