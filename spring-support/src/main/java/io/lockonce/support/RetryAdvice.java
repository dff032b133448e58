package io.lockonce.support;

import java.util.List;
import org.springframework.aop.Advisor;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/**
 * Recognises the advice of libraries that retry a call or fall back. Their default orders are next to that of Spring's
 * transaction advice, so no number would put Lockonce's between the two.
 */
public final class RetryAdvice {

    private static final List<String> PACKAGES =
            List.of("io.github.resilience4j.", "org.springframework.retry.", "com.alibaba.csp.sentinel.");

    private RetryAdvice() {}

    /** Tells whether the advisor belongs to such a library. */
    public static boolean is(Advisor advisor) {
        return PACKAGES.stream().anyMatch(AdviceChain.typeOf(advisor).getName()::startsWith);
    }

    /** Moves an advisor inside all such advice, as far as it can go without passing the transaction's. */
    public static void moveInside(AdviceChain chain, Advisor moved) {
        chain.advisors().stream()
                .dropWhile(advisor -> !advisor.equals(moved))
                .takeWhile(advisor -> !(advisor.getAdvice() instanceof TransactionInterceptor))
                .filter(RetryAdvice::is)
                .reduce((outer, inner) -> inner)
                .ifPresent(innermost -> chain.moveAfter(innermost, moved));
    }
}
