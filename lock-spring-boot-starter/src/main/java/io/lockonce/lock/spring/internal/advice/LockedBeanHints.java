package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.aot.AnnotatedBeanHints;
import java.util.List;
import java.util.Set;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/** Keeps the fallbacks of locked methods in a native image. */
final class LockedBeanHints extends AnnotatedBeanHints {

    LockedBeanHints() {
        super(List.of(DistributedLock.class));
    }

    @Override
    protected void register(AdvisedMethod method, Set<ResolvableType> values, ReflectionHints hints) {
        String fallback = method.annotation(DistributedLock.class).orElseThrow().fallback();
        ReflectionUtils.doWithMethods(
                method.beanClass(),
                found -> hints.registerMethod(found, ExecutableMode.INVOKE),
                candidate -> candidate.getName().equals(fallback));
    }
}
