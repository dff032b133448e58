package io.lockonce.idempotent.internal.advice;

import io.lockonce.support.boot.StarterUsage;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.LinkedHashSet;
import java.util.Set;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;

/** Leaves the application's proxies as they are until the starter is in use, and then edits all that exist. */
final class DeferredProxyEditor implements SmartInstantiationAwareBeanPostProcessor {

    private final BeanPostProcessor editor;

    /** Held weakly, because an application may create prototypes for ever and never use the starter. */
    private final Set<Reference<?>> waiting = new LinkedHashSet<>();

    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();
    private boolean inUse;

    private DeferredProxyEditor(BeanPostProcessor editor) {
        this.editor = editor;
    }

    /** {@code editor} must change a proxy in place, and must not need the bean's name. */
    static DeferredProxyEditor of(StarterUsage usage, BeanPostProcessor editor) {
        DeferredProxyEditor deferred = new DeferredProxyEditor(editor);
        usage.whenInUse(deferred::editWaiting);
        return deferred;
    }

    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        return postProcessAfterInitialization(bean, name);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised && !keepForLater(bean)) {
            editor.postProcessAfterInitialization(bean, name);
        }
        return bean;
    }

    private synchronized boolean keepForLater(Object proxy) {
        for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
            waiting.remove(gone);
        }
        return !inUse && waiting.add(new WeakReference<>(proxy, collected));
    }

    private synchronized void editWaiting() {
        inUse = true;
        for (Reference<?> each : waiting) {
            Object proxy = each.get();
            if (proxy != null) {
                editor.postProcessAfterInitialization(proxy, "");
            }
        }
        waiting.clear();
    }
}
