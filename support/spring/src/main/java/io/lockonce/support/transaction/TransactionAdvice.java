package io.lockonce.support.transaction;

import java.lang.reflect.Method;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.StringUtils;

/** Tells in advance what Spring's transaction advice will do for a method. */
public final class TransactionAdvice {

    private TransactionAdvice() {}

    /** Returns the transaction that the advice gives the method, or null. */
    public static @Nullable TransactionAttribute attributeOf(
            TransactionInterceptor advice, Method method, Class<?> beanClass) {
        TransactionAttributeSource source = advice.getTransactionAttributeSource();
        return source == null ? null : source.getTransactionAttribute(method, beanClass);
    }

    /** Returns the manager that the advice will use. */
    public static TransactionManager managerOf(
            TransactionInterceptor advice,
            TransactionAttribute attribute,
            Class<?> beanClass,
            ListableBeanFactory beans) {
        String qualifier = attribute.getQualifier();
        if (!StringUtils.hasText(qualifier)) {
            String ofClass = BeanFactoryAnnotationUtils.getQualifierValue(beanClass);
            qualifier = ofClass != null && isManager(ofClass, beans) ? ofClass : null;
        }
        if (qualifier != null) {
            return BeanFactoryAnnotationUtils.qualifiedBeanOfType(beans, TransactionManager.class, qualifier);
        }
        return Objects.requireNonNullElseGet(
                advice.getTransactionManager(), () -> beans.getBean(TransactionManager.class));
    }

    private static boolean isManager(String qualifier, ListableBeanFactory beans) {
        return !BeanFactoryAnnotationUtils.qualifiedBeansOfType(beans, TransactionManager.class, qualifier)
                .isEmpty();
    }
}
