package io.lockonce.lock.leader;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.EngineSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Stands for roles on behalf of one instance. Among all instances that share a store and a prefix, at most one leads a
 * role: the one that holds its lock, on the template's default backend and with its default lease.
 *
 * <p>The Spring Boot starter has one as a bean, and starts and stops it with the application. It is thread-safe.
 * Methods that ask about a role throw an {@link IllegalArgumentException} if this instance does not stand for it.
 */
public final class LeaderElection implements AutoCloseable {

    static final String LOCK_NAME = "lockonce-leader";

    /** A store has two seconds to answer. */
    private static final Duration FIRST_TRY_WAIT = Duration.ofSeconds(3);

    private final LockTemplate locks;
    private final List<Consumer<String>> roleListeners = new CopyOnWriteArrayList<>();

    // Written under this object's monitor.
    private final Map<String, List<LeaderCandidate>> candidates = new ConcurrentSkipListMap<>();
    private final Map<String, Campaign> campaigns = new ConcurrentHashMap<>();
    private boolean running;

    /** Creates an election, which does nothing until it is started. */
    public LeaderElection(LockTemplate locks) {
        this.locks = locks;
    }

    /**
     * Returns the key of a role's lock.
     *
     * @throws IllegalArgumentException if the role is blank, or too long for a key
     */
    public static String keyOf(String role) {
        return Keys.requireValid("role's key", LOCK_NAME + ":" + Keys.requireValid("role", role));
    }

    /** Stands for the candidate's role, and tells it of each term. Adding it again does nothing. */
    public void add(LeaderCandidate candidate) {
        String role = candidate.role();
        addRole(role);
        synchronized (this) {
            if (!candidatesOf(role).contains(candidate)) {
                candidatesOf(role).add(candidate);
                if (running) {
                    Objects.requireNonNull(campaigns.get(role)).add(candidate);
                }
            }
        }
    }

    /** Stands for the role, even if it has no candidate. */
    public void addRole(String role) {
        var unused = keyOf(role);
        synchronized (this) {
            if (candidates.putIfAbsent(role, new ArrayList<>()) != null) {
                return;
            }
            if (running) {
                stand(role);
            }
        }
        roleListeners.forEach(listener -> listener.accept(role));
    }

    /** Tells the listener of each role that is added from now on, on the thread that adds it. */
    public void onNewRole(Consumer<String> listener) {
        roleListeners.add(listener);
    }

    /** Returns the roles that this instance stands for, sorted. */
    public List<String> roles() {
        return List.copyOf(candidates.keySet());
    }

    /**
     * Begins to stand, also after a {@link #stop()}. It waits up to three seconds for the store's first answers, so an
     * instance with no rival leads by the time it returns.
     */
    public void start() {
        synchronized (this) {
            if (!running) {
                running = true;
                roles().forEach(this::stand);
            }
        }
        awaitAll(FIRST_TRY_WAIT, campaign -> campaign.firstTry);
    }

    private void stand(String role) {
        Campaign campaign = new Campaign(locks, role, candidatesOf(role));
        Campaign earlier = campaigns.put(role, campaign);
        campaign.start(earlier == null ? CompletableFuture.completedFuture(null) : earlier.over);
    }

    /** As {@link #stop(Duration)}, with the default {@linkplain EngineSettings#shutdownGrace shutdown grace}. */
    public void stop() {
        stop(EngineSettings.DEFAULTS.shutdownGrace());
    }

    /**
     * Resigns from every role and stops standing. It waits up to this long until the work has ended and the locks are
     * released. Work that takes longer keeps its lock until it ends or the engine stops.
     */
    public void stop(Duration wait) {
        synchronized (this) {
            running = false;
            campaigns.values().forEach(Campaign::stop);
        }
        awaitAll(wait, campaign -> campaign.over);
    }

    private void awaitAll(Duration most, Function<Campaign, CompletableFuture<?>> step) {
        Campaign.completesWithin(most, Stages.allOf(List.copyOf(campaigns.values()), step));
    }

    /** Does the same as {@link #stop()}. */
    @Override
    public void close() {
        stop();
    }

    /** Tells whether this instance has an {@linkplain LeaderTerm#isActive active} term. It never asks the store. */
    public boolean isLeader(String role) {
        return activeTerm(role).isPresent();
    }

    /** Returns this instance's active term, or empty if it does not lead the role. */
    public Optional<LeaderTerm> term(String role) {
        return activeTerm(role).map(LeaderTerm.class::cast);
    }

    /**
     * Runs the work on this thread if this instance leads the role, and tells whether it has. The work's handle is the
     * term. A resignation or a shutdown waits for the work, and for a transaction around it. A loss interrupts the work
     * and fails its commits, as with any lock.
     *
     * @throws E whatever the work throws
     */
    public <E extends Throwable> boolean runIfLeader(String role, LockCallback<?, E> work) throws E {
        Optional<Term> term = activeTerm(role);
        return term.isPresent() && term.get().run(work);
    }

    /**
     * Waits until every candidate's {@link LeaderCandidate#onElected} has returned in the current term, or until the
     * time is up. It returns at once if this instance does not lead the role.
     *
     * @throws InterruptedException if the thread is interrupted first
     */
    public void awaitCallbacks(String role, Duration most) throws InterruptedException {
        Optional<Term> term = activeTerm(role);
        if (term.isPresent()) {
            term.get().awaitStarted(most);
        }
    }

    private Optional<Term> activeTerm(String role) {
        var unused = candidatesOf(role);
        return Optional.ofNullable(campaigns.get(role)).flatMap(Campaign::activeTerm);
    }

    private List<LeaderCandidate> candidatesOf(String role) {
        List<LeaderCandidate> known = candidates.get(role);
        if (known == null) {
            throw new IllegalArgumentException("This instance does not stand for role " + Keys.quote(role)
                    + ", but only for " + roles() + ". Declare a LeaderCandidate for it, or call addRole.");
        }
        return known;
    }
}
