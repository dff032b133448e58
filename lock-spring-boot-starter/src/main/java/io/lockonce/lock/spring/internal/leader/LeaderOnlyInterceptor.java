package io.lockonce.lock.spring.internal.leader;

import io.lockonce.internal.Keys;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.spring.LeaderOnly;
import io.lockonce.support.advice.AdvisedMethod;
import java.util.Optional;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;

/** Runs a {@link LeaderOnly} method on the leader, and skips it elsewhere. */
record LeaderOnlyInterceptor(LeaderElection election, String role) implements MethodInterceptor {

    static LeaderOnlyInterceptor of(AdvisedMethod method) {
        MergedAnnotations annotations = method.methodAnnotations();
        if (!annotations.isPresent(Scheduled.class) && !annotations.isPresent(Schedules.class)) {
            throw method.refuse(
                    LeaderOnly.class,
                    "is not on a @Scheduled method, so a caller or a broker would take a skipped call for a done one.",
                    "Remove it, and call LeaderElection.runIfLeader, which tells whether the work has run.");
        }
        if (method.method().getReturnType() != void.class) {
            throw method.refuse(
                    LeaderOnly.class,
                    "has a result, so its work could go on after it has returned.",
                    "Make it a void method that returns when its work is done.");
        }
        String role = roleOf(method);
        LeaderElection election = LeaderConfiguration.election(method.beans());
        election.addRole(role);
        return new LeaderOnlyInterceptor(election, role);
    }

    private static String roleOf(AdvisedMethod method) {
        try {
            String written = method.annotation(LeaderOnly.class).orElseThrow().role();
            if (written.contains("#")) {
                throw new IllegalArgumentException("The role is " + Keys.quote(written) + ", but it is fixed text.");
            }
            String role = method.resolve(written);
            var unused = LeaderElection.keyOf(role);
            return role;
        } catch (IllegalArgumentException e) {
            throw method.refuse(
                    LeaderOnly.class, "has no usable role. " + e.getMessage(), "Give it a name such as \"billing\".");
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        election.runIfLeader(role, term -> Optional.ofNullable(invocation.proceed()));
        return null;
    }
}
