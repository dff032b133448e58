package io.lockonce.lock.spring.internal.boot;

import io.lockonce.internal.StartUp;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.support.SetupException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/** Connects the engine before the application takes work, and stops it before the stores' clients stop. */
final class EngineLifecycle implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {

    /** Starts after connection factories (phase 0), and before executors, listener containers and the web server. */
    private static final int PHASE = 1024;

    private final List<LockEngine> engines;
    private final ConfigurableApplicationContext context;
    private final Duration grace;
    private volatile boolean running;
    private volatile boolean closing;

    /** Ignores the engines of a parent context, which that context starts and stops. */
    EngineLifecycle(Map<String, LockTemplate> templates, ConfigurableApplicationContext context, Duration grace) {
        engines = templates.keySet().stream()
                .filter(context::containsLocalBean)
                .map(templates::get)
                .filter(LockEngine.class::isInstance)
                .map(LockEngine.class::cast)
                .toList();
        this.context = context;
        this.grace = grace;
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (context.equals(event.getApplicationContext())) {
            closing = true;
        }
    }

    @Override
    public void start() {
        for (LockEngine engine : engines) {
            engine.resume();
            try {
                StartUp.await("lock store", engine.connect());
            } catch (IllegalArgumentException e) {
                throw new SetupException(
                        "The lock store cannot be used as it is set up.", String.valueOf(e.getMessage()));
            }
        }
        running = true;
    }

    @Override
    public void stop() {
        if (closing && !engines.isEmpty()) {
            AwaitedExecutors.await(context.getBeanFactory(), grace);
        }
        engines.forEach(LockEngine::stop);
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
