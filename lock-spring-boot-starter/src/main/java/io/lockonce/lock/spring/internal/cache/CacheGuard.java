package io.lockonce.lock.spring.internal.cache;

import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.CacheAdviceCopy;
import io.lockonce.support.check.SetupCheck;
import java.util.Collection;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.function.SingletonSupplier;

/**
 * Wraps the caches of {@code @Cacheable(sync = true)} methods in a {@link GuardedCache}. It does so by replacing
 * Spring's interceptor, because every cache passes through that, and because no application bean then changes its type.
 */
final class CacheGuard implements BeanPostProcessor, PriorityOrdered {

    private final BeanFactory beans;

    CacheGuard(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (!(bean instanceof CacheInterceptor original)) {
            return bean;
        } else if (bean.getClass() != CacheInterceptor.class) {
            SetupCheck.attempt(beans, () -> {
                throw new SetupException(
                        "lockonce.lock.cache.enabled cannot guard the application's own "
                                + bean.getClass().getName() + ".",
                        "Use Spring's CacheInterceptor, or turn the guard off.");
            });
            return bean;
        }
        return new GuardingInterceptor(original);
    }

    @SuppressWarnings("serial") // As with Spring's own, which holds a bean factory too.
    private final class GuardingInterceptor extends CacheAdviceCopy {

        private final Supplier<LockTemplate> locks = SingletonSupplier.of(() -> beans.getBean(LockTemplate.class));
        private final Supplier<LockRequest> settings = SingletonSupplier.of(
                () -> beans.getBean(LockCacheConfiguration.Settings.class).request());

        GuardingInterceptor(CacheInterceptor original) {
            super(original, beans);
        }

        @Override
        public void afterSingletonsInstantiated() {
            super.afterSingletonsInstantiated();
            SetupCheck.attempt(beans, () -> {
                var unused = settings.get();
            });
        }

        @Override
        protected Collection<? extends Cache> getCaches(
                CacheOperationInvocationContext<CacheOperation> context, CacheResolver resolver) {
            Collection<? extends Cache> caches = super.getCaches(context, resolver);
            return context.getOperation() instanceof CacheableOperation operation && operation.isSync()
                    ? caches.stream()
                            .map(cache -> new GuardedCache(cache, locks.get(), settings.get()))
                            .toList()
                    : caches;
        }
    }
}
