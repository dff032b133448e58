package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.row.StateMachineRegistry;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.SmartLifecycle;

/** Opens at start-up the stores that no annotation has asked for, and starts and stops them if there are any. */
final class StoreLifecycle implements SmartLifecycle, SetupCheck.Step {

    /** Stops before connection factories (0), and after the lock engine, executors, listeners and the web server. */
    private static final int PHASE = 1023;

    private final ListableBeanFactory beans;
    private final StarterUsage usage;
    private @Nullable RecordStoreRegistry stores;
    private volatile boolean running;

    StoreLifecycle(ListableBeanFactory beans, StarterUsage usage) {
        this.beans = beans;
        this.usage = usage;
    }

    /** The registry is created on first need, which may be long after start-up. */
    synchronized RecordStoreRegistry manage(RecordStoreRegistry registry) {
        stores = registry;
        if (running) {
            registry.start();
        }
        return registry;
    }

    @Override
    public void check(SetupProblems problems) {
        // A test's mock in the template's place needs no store.
        if (usage.needsTemplate()
                && beans.getBeansOfType(IdempotencyTemplate.class, false, false).values().stream()
                        .anyMatch(template -> AopUtils.getTargetClass(template) == DeferredIdempotencyTemplate.class)) {
            problems.attempt(() -> beans.getBean(RecordStoreRegistry.class).defaultStore());
            problems.attempt(() -> beans.getBean(RecordStoreRegistry.class).requireName());
        }
        if (beans.getBeanNamesForType(StateMachine.class, true, false).length > 0) {
            usage.markInUse();
            beans.getBean(StateMachineRegistry.class).check(problems);
        }
    }

    @Override
    public synchronized void start() {
        if (stores != null) {
            stores.start();
        }
        running = true;
    }

    @Override
    public void stop() {
        RecordStoreRegistry open;
        synchronized (this) {
            open = stores;
        }
        if (open != null) {
            open.stop();
        }
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}
