package io.lockonce.support.advice;

import java.util.List;
import org.springframework.aop.Advisor;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/**
 * Recognises the advice of libraries that retry a call or fall back. Their default orders are next to that of Spring's
 * transaction advice, so no number would put Lockonce's between the two.
 */
public final class RetryAdvice {

    private static final List<String> PACKAGES = List.of(
            "io.github.resilience4j.",
            "org.springframework.resilience.",
            "org.springframework.retry.",
            "com.alibaba.csp.sentinel.");

    private static final List<String> RETRIES = List.of(
            "io.github.resilience4j.retry.annotation.Retry",
            "org.springframework.resilience.annotation.Retryable",
            "org.springframework.retry.annotation.Retryable");

    private RetryAdvice() {}

    /** Tells whether the method or its class asks such a library for retries. */
    public static boolean isRetried(AdvisedMethod method) {
        return RETRIES.stream().anyMatch(method::isAnnotated);
    }

    /** Tells whether the advisor belongs to such a library. */
    public static boolean is(Advisor advisor) {
        return PACKAGES.stream().anyMatch(AdviceChain.typeOf(advisor).getName()::startsWith);
    }

    /**
     * Moves an advisor inside all retry advice, but not inside the transaction advice. Lockonce's other advisors on the
     * way move with it, so that they keep their order.
     */
    public static void moveInside(AdviceChain chain, Advisor moved) {
        List<Advisor> range = chain.advisors().stream()
                .dropWhile(advisor -> !advisor.equals(moved))
                .takeWhile(advisor -> !(advisor.getAdvice() instanceof TransactionInterceptor))
                .toList();
        Advisor innermost = null;
        for (int i = range.size() - 1; i >= 0; i--) {
            Advisor each = range.get(i);
            if (innermost == null) {
                innermost = is(each) ? each : null;
            } else if (each instanceof AnnotationAdvisor) {
                chain.moveAfter(innermost, each);
            }
        }
    }
}
