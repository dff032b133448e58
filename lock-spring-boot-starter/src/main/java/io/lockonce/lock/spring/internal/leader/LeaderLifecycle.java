package io.lockonce.lock.spring.internal.leader;

import io.lockonce.lock.leader.LeaderElection;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** In the default phase, the election starts after all that a leader may use, and stops before any of it. */
final class LeaderLifecycle implements SmartLifecycle {

    /** Longer work must not keep the web server and the listeners running. The engine waits for it when it stops. */
    private static final Duration STOP_WAIT = Duration.ofSeconds(2);

    private @Nullable LeaderElection election;
    private volatile boolean running;

    synchronized LeaderElection manage(LeaderElection created) {
        election = created;
        if (running) {
            created.start();
        }
        return created;
    }

    @Override
    public void start() {
        switchTo(true).ifPresent(LeaderElection::start);
    }

    @Override
    public void stop() {
        switchTo(false).ifPresent(inUse -> inUse.stop(STOP_WAIT));
    }

    private synchronized Optional<LeaderElection> switchTo(boolean run) {
        running = run;
        return Optional.ofNullable(election);
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
