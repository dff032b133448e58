package io.lockonce.support.advice;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.interceptor.CacheInterceptor;

/** Stands in for Spring's cache advice, with the same settings. A subclass overrides the steps that it changes. */
@SuppressWarnings("serial") // As with Spring's own, which holds a bean factory too.
public abstract class CacheAdviceCopy extends CacheInterceptor {

    /** Takes the original's settings. */
    protected CacheAdviceCopy(CacheInterceptor original, BeanFactory beans) {
        configure(original::getErrorHandler, original::getKeyGenerator, original::getCacheResolver, null);
        setCacheOperationSource(original.getCacheOperationSource());
        setBeanFactory(beans);
    }

    /** Tells whether a copy would behave like this advice. One of the application's own subclass would not. */
    public static boolean canCopy(CacheInterceptor advice) {
        return advice.getClass() == CacheInterceptor.class || advice instanceof CacheAdviceCopy;
    }
}
