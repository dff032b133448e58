package io.lockonce.lock.spring.internal.boot;

import io.lockonce.internal.StartUp;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import java.util.List;
import java.util.Map;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/** Connects the stores in use before the application takes work, and stops the engine before their clients stop. */
final class EngineLifecycle implements SmartLifecycle, SetupCheck.Step, ApplicationListener<ContextClosedEvent> {

    /** Starts after connection factories (phase 0), and before executors, listener containers and the web server. */
    private static final int PHASE = 1024;

    private final List<LockEngine> engines;
    private final ConfigurableApplicationContext context;
    private final StarterUsage usage;
    private volatile boolean stopped;
    private volatile boolean running;
    private volatile boolean closing;

    /** Ignores the engines of a parent context, which that context starts and stops. */
    EngineLifecycle(Map<String, LockTemplate> templates, ConfigurableApplicationContext context, StarterUsage usage) {
        engines = templates.keySet().stream()
                .filter(context::containsLocalBean)
                .map(templates::get)
                .filter(LockEngine.class::isInstance)
                .map(LockEngine.class::cast)
                .toList();
        this.context = context;
        this.usage = usage;
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (context.equals(event.getApplicationContext())) {
            closing = true;
        }
    }

    /** The annotations have been read by now, and each has begun to connect its own backend. */
    @Override
    public void check(SetupProblems problems) {
        for (LockEngine engine : engines) {
            if (usage.needsTemplate()) {
                problems.attempt(engine::connect);
            }
            awaitStores(engine, problems);
        }
    }

    @Override
    public void start() {
        if (stopped) {
            SetupProblems problems = new SetupProblems();
            for (LockEngine engine : engines) {
                engine.resume();
                awaitStores(engine, problems);
            }
            problems.throwIfAny();
        }
        running = true;
    }

    private static void awaitStores(LockEngine engine, SetupProblems problems) {
        engine.connections()
                .values()
                .forEach(connection -> problems.attempt(() -> {
                    try {
                        StartUp.await("lock store", connection);
                    } catch (IllegalArgumentException e) {
                        throw new SetupException(
                                "The lock store cannot be used as it is set up.", String.valueOf(e.getMessage()));
                    }
                }));
    }

    @Override
    public void stop() {
        if (closing && engines.stream().anyMatch(engine -> !engine.connections().isEmpty())) {
            AwaitedExecutors.await(
                    context.getBeanFactory(),
                    context.getBean(LockProperties.class).engineSettings().shutdownGrace());
        }
        engines.forEach(LockEngine::stop);
        stopped = true;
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
