package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.advice.CacheAdviceCopy;
import io.lockonce.support.transaction.TrackedTransaction;
import java.util.Collection;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.util.function.SingletonSupplier;

/**
 * Wraps Spring's cache advice. In a transaction that Lockonce has begun, an eviction comes before the commit, so
 * another thread could cache the old row again. Evictions are therefore repeated after the commit, and a rollback
 * evicts what was put.
 */
final class CommitAwareCaching implements MethodInterceptor {

    private final CacheInterceptor original;
    private final Supplier<CacheInterceptor> repeating;

    CommitAwareCaching(CacheInterceptor original, BeanFactory beans) {
        this.original = original;
        // Late, since the original finds its cache manager only when all beans are there.
        repeating = SingletonSupplier.of(() -> {
            Repeating copy = new Repeating(original, beans);
            copy.afterSingletonsInstantiated();
            return copy;
        });
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        return (CallTransaction.begunByLockonce() != null && writesSeparately(call) ? repeating.get() : original)
                .invoke(call);
    }

    /** A synchronized load is left to the original, which may be the lock starter's. */
    private boolean writesSeparately(MethodInvocation call) {
        CacheOperationSource source = original.getCacheOperationSource();
        Object target = call.getThis();
        Collection<CacheOperation> operations = source == null || target == null
                ? null
                : source.getCacheOperations(call.getMethod(), AopProxyUtils.ultimateTargetClass(target));
        return operations != null
                && original.getCacheResolver() != null
                && operations.stream().noneMatch(each -> each instanceof CacheableOperation load && load.isSync());
    }

    @SuppressWarnings("serial") // As with Spring's own, which holds a bean factory too.
    private static final class Repeating extends CacheAdviceCopy {

        Repeating(CacheInterceptor original, BeanFactory beans) {
            super(original, beans);
        }

        @Override
        protected void doPut(Cache cache, Object key, @Nullable Object value) {
            super.doPut(cache, key, value);
            atEnd(false, () -> super.doEvict(cache, key, true));
        }

        @Override
        protected void doEvict(Cache cache, Object key, boolean immediate) {
            super.doEvict(cache, key, immediate);
            atEnd(true, () -> super.doEvict(cache, key, true));
        }

        @Override
        protected void doClear(Cache cache, boolean immediate) {
            super.doClear(cache, immediate);
            atEnd(true, () -> super.doClear(cache, true));
        }

        private static void atEnd(boolean afterCommitToo, Runnable eviction) {
            TrackedTransaction transaction = CallTransaction.begunByLockonce();
            if (transaction != null) {
                PendingEvictions.of(transaction).add(afterCommitToo, eviction);
            }
        }
    }
}
