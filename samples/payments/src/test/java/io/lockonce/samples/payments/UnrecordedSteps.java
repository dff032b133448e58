package io.lockonce.samples.payments;

import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.IdempotentWork;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** Steps switched off: the same transactions and a stable reference, but a retry starts from the top. */
record UnrecordedSteps(TransactionTemplate transactions, String reference) implements IdempotentCall {

    @Override
    public <T, E extends Throwable> T local(String name, Class<T> type, IdempotentWork<T, E> work) throws E {
        PlatformTransactionManager manager = transactions.getTransactionManager();
        TransactionStatus transaction = manager.getTransaction(transactions);
        T result;
        try {
            result = work.run();
        } catch (Throwable thrown) {
            manager.rollback(transaction);
            throw thrown;
        }
        manager.commit(transaction);
        return result;
    }

    @Override
    public <E extends Throwable> void local(String name, LocalAction<E> work) throws E {
        this.<Void, E>local(name, Void.class, () -> {
            work.run();
            return null;
        });
    }

    @Override
    public <T, E extends Throwable> T outside(String name, Class<T> type, OutsideWork<T, E> work) throws E {
        return work.run(reference);
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(String name, Class<T> type, OutsideWork<T, E> work) throws E {
        return work.run(reference);
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(
            String name, Class<T> type, OutsideWork<T, E> work, LookUp<T, E> lookUp) throws E {
        return work.run(reference);
    }

    @Override
    public <E extends Throwable> E hadNoEffect(E exception) {
        return exception;
    }
}
