package io.lockonce.lock.spring.internal.cache;

import io.lockonce.internal.Digests;
import io.lockonce.internal.Keys;
import io.lockonce.internal.Stages;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockInterruptedException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.support.expression.KeyText;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.util.ObjectUtils;

/** A cache as {@code @Cacheable(sync = true)} sees it: a miss loads under a lock, and a hit takes none. */
record GuardedCache(Cache cache, LockTemplate locks, LockRequest settings) implements Cache {

    /** Takes a lock that is not tied to the thread, so the caller's transaction does not keep it after the load. */
    @Override
    @SuppressWarnings("unchecked") // As in every cache.
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        ValueWrapper hit = cache.get(key);
        if (hit != null) {
            return (T) hit.get();
        }
        AsyncLockHandle lock = await(lock(key));
        try {
            return cache.get(key, loader);
        } finally {
            lock.closeAsync();
        }
    }

    @Override
    @SuppressWarnings("unchecked") // As in every cache.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        CompletableFuture<?> lookUp =
                Objects.requireNonNullElseGet(cache.retrieve(key), () -> CompletableFuture.completedFuture(null));
        return lookUp.thenCompose(hit -> hit != null
                ? CompletableFuture.completedFuture((T) (hit instanceof ValueWrapper wrapper ? wrapper.get() : hit))
                : lock(key)
                        .thenCompose(lock -> Stages.call(() -> cache.retrieve(key, loader))
                                .whenComplete((value, failure) -> lock.closeAsync())));
    }

    private CompletableFuture<AsyncLockHandle> lock(Object key) {
        String text = ObjectUtils.nullSafeToString(key);
        if (!(key instanceof CharSequence) && KeyText.showsIdentity(key, text)) {
            throw new IllegalArgumentException("A key of cache " + Keys.quote(getName()) + " is a "
                    + key.getClass().getTypeName()
                    + ", whose text differs between JVMs, so its loading cannot be locked. Use its id as the key.");
        }
        return locks.acquireAsync(settings.key(
                "cache:" + getName() + ":" + Digests.hex("SHA-256", text.getBytes(StandardCharsets.UTF_8))));
    }

    private AsyncLockHandle await(CompletableFuture<AsyncLockHandle> acquiring) {
        try {
            return acquiring.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new CompletionException(e.getCause());
        } catch (InterruptedException e) {
            acquiring.cancel(false);
            acquiring.thenAccept(AsyncLockHandle::closeAsync);
            Thread.currentThread().interrupt();
            throw new LockInterruptedException(
                    "Interrupted while waiting for an entry of cache " + Keys.quote(getName()) + ".");
        }
    }

    @Override
    public String getName() {
        return cache.getName();
    }

    @Override
    public Object getNativeCache() {
        return cache.getNativeCache();
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        return cache.get(key);
    }

    @Override
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        return cache.get(key, type);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        cache.put(key, value);
    }

    @Override
    public void evict(Object key) {
        cache.evict(key);
    }

    @Override
    public void clear() {
        cache.clear();
    }
}
