package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.internal.caller.AsyncCredentials;
import io.lockonce.idempotent.internal.transaction.TransactionAdviceEditor;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.RetryAdvice;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.aop.Advisor;

/** Puts Lockonce's advice in its place on each proxy, where no order could. */
public final class ProxyEditor implements Consumer<AdviceChain> {

    private final AnnotationAdvisor idempotency;
    private final AnnotationAdvisor probe;
    private final TransactionAdviceEditor transactions;
    private final AsyncCredentials credentials;

    /** Creates the editor, for the advisors of {@link IdempotencyInterceptor} and {@link MethodProbe}. */
    public ProxyEditor(
            AnnotationAdvisor idempotency,
            AnnotationAdvisor probe,
            TransactionAdviceEditor transactions,
            AsyncCredentials credentials) {
        this.credentials = credentials;
        this.idempotency = idempotency;
        this.probe = probe;
        this.transactions = transactions;
    }

    @Override
    public void accept(AdviceChain chain) {
        List<Advisor> advisors = chain.advisors();
        if (advisors.contains(idempotency)) {
            Advisor innermost = advisors.get(advisors.size() - 1);
            if (!innermost.equals(probe)) {
                chain.moveAfter(innermost, probe);
            }
            RetryAdvice.moveInside(chain, idempotency);
            transactions.placeInside(chain, idempotency);
        }
        if (!chain.isFrozen()) {
            credentials.addTo(chain);
            transactions.guard(chain);
        }
    }
}
