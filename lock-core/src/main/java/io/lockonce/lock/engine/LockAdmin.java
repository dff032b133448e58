package io.lockonce.lock.engine;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.request.OwnerIds;
import io.lockonce.lock.internal.store.StoreClient;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.KeyPage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An operator's view of an engine's stores, and so of every JVM that shares them. Its methods block, and throw a
 * {@link LockBackendException} if the store fails or takes too long. A backend that is not in use, or cannot do what is
 * asked, is an {@link IllegalArgumentException}.
 */
public final class LockAdmin {

    private static final Logger log = LoggerFactory.getLogger(LockAdmin.class);
    private static final int MAX_PAGE = 1_000;
    private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(10);

    private final BackendRegistry drivers;
    private final Supplier<@Nullable BackendDriver> defaultDriver;

    LockAdmin(BackendRegistry drivers, Supplier<@Nullable BackendDriver> defaultDriver) {
        this.drivers = drivers;
        this.defaultDriver = defaultDriver;
    }

    /** Returns the names of the backends that are in use, with the default one first. */
    public List<String> backends() {
        return Stream.concat(
                        Stream.ofNullable(defaultDriver.get())
                                .map(driver -> driver.backend().name()),
                        drivers.inUse().stream())
                .distinct()
                .toList();
    }

    /** Returns who holds and who awaits the key. */
    public KeyStatus inspect(String backend, String key) {
        BackendDriver driver = driver(backend);
        Keys.requireValid("lock key", key);
        return await(driver, StoreClient.TIMEOUT, () -> status(driver, key));
    }

    /**
     * Returns about {@code size} of the keys that are held, from 1 to 1,000. A key that stays held throughout is on at
     * least one page.
     *
     * @param cursor null for the first page
     */
    public Page list(String backend, @Nullable String cursor, int size) {
        if (size < 1 || size > MAX_PAGE) {
            throw new IllegalArgumentException("The size of a page must be from 1 to 1,000, but is " + size + ".");
        }
        BackendDriver driver = administered(backend);
        KeyPage page = await(driver, PAGE_TIMEOUT, () -> driver.backend().list(cursor == null ? "" : cursor, size));
        List<KeyStatus> found = await(driver, PAGE_TIMEOUT, () -> Stages.each(page.keys(), key -> status(driver, key)));
        return new Page(
                found.stream()
                        .filter(status ->
                                !status.holders().isEmpty() || !status.waiters().isEmpty())
                        .toList(),
                page.next());
    }

    /**
     * Takes the lock from one holder, by refusing its renewals. It learns of the loss at its next one, and the key
     * comes free when its work has stopped or its lease has lapsed, never before it has been told.
     *
     * @param holder a {@link Party#id}
     * @return false if that is not a holder of the key, in which case nothing has changed
     */
    public boolean revoke(String backend, String key, String holder) {
        BackendDriver driver = administered(backend);
        Keys.requireValid("lock key", key);
        if (OwnerIds.originOf(holder).isEmpty()) {
            throw new IllegalArgumentException(
                    "Only a holder whose id names its application and host can be forced, not " + Keys.quote(holder)
                            + ".");
        }
        // Logged first, since a call that fails may still take effect.
        log.warn("Forcing the release of lock {} by {}", Keys.quote(key), OwnerIds.describe(holder));
        return await(driver, StoreClient.TIMEOUT, () -> driver.backend().revoke(key, holder));
    }

    private static CompletionStage<KeyStatus> status(BackendDriver driver, String key) {
        return driver.backend().inspect(key).thenApply(state -> {
            Function<String, Party> party = owner ->
                    party(owner, state.since().get(owner), state.revoked().contains(owner));
            return new KeyStatus(
                    key,
                    state.holders().stream().map(party).toList(),
                    state.waiters().stream().map(party).toList());
        });
    }

    static Party party(String owner, @Nullable Instant since, boolean revoked) {
        return OwnerIds.originOf(owner)
                .map(origin -> new Party(owner, origin.application(), origin.host(), since, revoked))
                .orElseGet(() -> new Party(owner, null, null, since, revoked));
    }

    private BackendDriver administered(String backend) {
        BackendDriver driver = driver(backend);
        if (!driver.backend().abilities().contains(Ability.ADMINISTRATION)) {
            throw new IllegalArgumentException(
                    "Backend " + driver.backend().name() + " can neither list its locks nor force their release.");
        }
        return driver;
    }

    private BackendDriver driver(String backend) {
        if (backends().stream().noneMatch(backend::equalsIgnoreCase)) {
            throw new IllegalArgumentException(
                    "No lock backend named " + Keys.quote(backend) + " is in use. These are: " + backends() + ".");
        }
        BackendDriver driver = drivers.named(backend);
        driver.store().start();
        return driver;
    }

    /** Not timed by the engine's scheduler, which stops at shutdown. */
    private static <T> T await(BackendDriver driver, Duration timeout, Supplier<CompletionStage<T>> call) {
        try {
            return Stages.within(timeout, Stages.call(call)).join();
        } catch (CompletionException e) {
            Throwable cause = Stages.unwrap(e);
            throw cause instanceof IllegalArgumentException wrong
                    ? wrong
                    : new LockBackendException("Backend " + driver.backend().name() + " failed: " + cause, cause);
        }
    }

    /**
     * A holder or a waiter. Its application and host have 49 letters, digits and hyphens between them. The application
     * is shortened first, and takes no room if the host begins with it.
     *
     * @param id unique to one grant, which in its first milliseconds can pass between the threads of its JVM
     * @param since when it got the lock or began to wait, on the store's clock
     * @param revoked whether its release has been forced, and it has yet to go
     */
    public record Party(
            String id,
            @Nullable String application,
            @Nullable String host,
            @Nullable Instant since,
            boolean revoked) {}

    /**
     * One key.
     *
     * @param waiters the next waiter first. Each JVM has one here at most, or a run of readers; its others wait behind.
     */
    public record KeyStatus(String key, List<Party> holders, List<Party> waiters) {}

    /**
     * Some keys, or none even though more follow.
     *
     * @param next the cursor for the next page, or null after the last
     */
    public record Page(List<KeyStatus> locks, @Nullable String next) {}
}
