package io.lockonce.lock.spring;

import io.lockonce.internal.StartUp;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.support.SetupException;
import java.util.List;
import org.springframework.context.SmartLifecycle;

/** Connects the engine before the application takes work, and drains it before the stores' clients stop. */
final class EngineLifecycle implements SmartLifecycle {

    /** Above connection factories (0), and below executors, listener containers and the web server. */
    private static final int PHASE = 1024;

    private final List<LockEngine> engines;
    private volatile boolean running;

    EngineLifecycle(List<LockEngine> engines) {
        this.engines = engines;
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
        engines.forEach(LockEngine::drain);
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
