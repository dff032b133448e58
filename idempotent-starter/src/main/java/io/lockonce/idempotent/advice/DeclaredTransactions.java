package io.lockonce.idempotent.advice;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.engine.TransactionPlan;
import io.lockonce.support.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Reads a method's {@code @Transactional}, as Spring's own advice will. */
final class DeclaredTransactions {

    private static final Map<Integer, String> APART = Map.of(
            TransactionDefinition.PROPAGATION_REQUIRES_NEW, "REQUIRES_NEW",
            TransactionDefinition.PROPAGATION_NOT_SUPPORTED, "NOT_SUPPORTED",
            TransactionDefinition.PROPAGATION_NEVER, "NEVER");

    private DeclaredTransactions() {}

    /** Returns what Spring would call the method's transaction, by which the lock's advice knows it. */
    static String name(AdvisedMethod method) {
        return ClassUtils.getQualifiedMethodName(method.method(), method.beanClass());
    }

    /**
     * Returns the method's own transaction, or null.
     *
     * @param written whether Lockonce will write in it
     */
    static @Nullable TransactionPlan of(AdvisedMethod method, Class<? extends Annotation> annotation, boolean written) {
        TransactionInterceptor advice = advice(method);
        TransactionAttribute declared = declared(method);
        if (advice == null || declared == null) {
            return null;
        }
        int propagation = declared.getPropagationBehavior();
        if (propagation == TransactionDefinition.PROPAGATION_REQUIRES_NEW
                || (written && (APART.containsKey(propagation) || declared.isReadOnly()))) {
            throw method.refuse(
                    annotation,
                    "has a transaction that is " + APART.getOrDefault(propagation, "read-only")
                            + ", which would part the method's writes from Lockonce's.",
                    "Use a read-write transaction with the propagation REQUIRED. For a new one, call the method from"
                            + " one that has REQUIRES_NEW.");
        }
        boolean optional = written && propagation == TransactionDefinition.PROPAGATION_SUPPORTS;
        DefaultTransactionAttribute definition = new DefaultTransactionAttribute(declared) {
            private static final long serialVersionUID = 1;

            @Override
            public boolean rollbackOn(Throwable thrown) {
                return declared.rollbackOn(thrown);
            }
        };
        definition.setPropagationBehavior(optional ? TransactionDefinition.PROPAGATION_REQUIRED : propagation);
        definition.setName(name(method));
        return new TransactionPlan(manager(method, declared, advice), definition, true);
    }

    /** Refuses an asynchronous method's own transaction, which would end without regard to its record. */
    static void requireNone(AdvisedMethod method) {
        TransactionAttribute declared = declared(method);
        if (declared != null
                && declared.getPropagationBehavior() != TransactionDefinition.PROPAGATION_NOT_SUPPORTED
                && declared.getPropagationBehavior() != TransactionDefinition.PROPAGATION_NEVER) {
            throw method.refuse(
                    Idempotent.class,
                    "is asynchronous and has a transaction, which could commit though the call fails, or roll back"
                            + " though it is recorded.",
                    "Move @Transactional to a method that it calls, or use a TransactionalOperator inside it.");
        }
    }

    private static @Nullable TransactionInterceptor advice(AdvisedMethod method) {
        return method.beans().getBeanProvider(TransactionInterceptor.class).getIfUnique();
    }

    private static @Nullable TransactionAttribute declared(AdvisedMethod method) {
        TransactionInterceptor advice = advice(method);
        TransactionAttributeSource source = advice == null ? null : advice.getTransactionAttributeSource();
        return source == null ? null : source.getTransactionAttribute(method.method(), method.beanClass());
    }

    private static PlatformTransactionManager manager(
            AdvisedMethod method, TransactionAttribute declared, TransactionInterceptor advice) {
        String qualifier = declared.getQualifier();
        if (!StringUtils.hasText(qualifier)) {
            String ofClass = BeanFactoryAnnotationUtils.getQualifierValue(method.beanClass());
            qualifier = ofClass != null && isManager(method, ofClass) ? ofClass : null;
        }
        if (qualifier != null) {
            return BeanFactoryAnnotationUtils.qualifiedBeanOfType(
                    method.beans(), PlatformTransactionManager.class, qualifier);
        }
        return advice.getTransactionManager() instanceof PlatformTransactionManager configured
                ? configured
                : method.beans().getBean(PlatformTransactionManager.class);
    }

    private static boolean isManager(AdvisedMethod method, String qualifier) {
        return !BeanFactoryAnnotationUtils.qualifiedBeansOfType(
                        method.beans(), PlatformTransactionManager.class, qualifier)
                .isEmpty();
    }
}
