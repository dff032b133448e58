package io.lockonce.lock.spring.internal.leader;

import io.lockonce.lock.spring.LeaderOnly;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.aot.AnnotatedBeanHints;
import java.util.List;
import java.util.Set;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.core.ResolvableType;

/** Keeps {@link LeaderOnly} methods in a native image. */
final class LeaderOnlyHints extends AnnotatedBeanHints {

    LeaderOnlyHints() {
        super(List.of(LeaderOnly.class));
    }

    @Override
    protected void register(AdvisedMethod method, Set<ResolvableType> values, ReflectionHints hints) {
        // The annotation names nothing that is reached by reflection.
    }
}
