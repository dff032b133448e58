package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import io.lockonce.internal.Keys;
import io.lockonce.support.SetupException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** Decides which store keeps an operation's records. An operation has one store: with two, a key would run in each. */
public final class StoreChoice {

    /** An application may make its operations' names from data, and all of them could not be kept. */
    private static final int MAX_REMEMBERED = 10_000;

    private final List<RecordStoreProvider> providers;
    private final @Nullable String configured;
    private final boolean defaultReplacesAll;
    private final Supplier<RecordStoreProvider> defaultProvider = SingletonSupplier.of(this::findDefault);
    private final Map<String, RecordStoreProvider> declared = new ConcurrentHashMap<>();

    /** Where the template has run each operation. It is no default, since another instance would not know it. */
    private final Map<String, RecordStoreProvider> used = new ConcurrentHashMap<>();

    /**
     * Chooses nothing yet.
     *
     * @param configured the value of {@code lockonce.idempotent.store}, if it is set
     * @param defaultReplacesAll whether a test wants the default store also where an operation names another
     */
    public StoreChoice(List<RecordStoreProvider> providers, @Nullable String configured, boolean defaultReplacesAll) {
        this.providers = providers;
        this.configured = configured;
        this.defaultReplacesAll = defaultReplacesAll;
    }

    RecordStoreProvider defaultProvider() {
        return defaultProvider.get();
    }

    /** Gives the operation this store, or the default one, from now on. */
    RecordStoreProvider declare(String operation, @Nullable String store) {
        RecordStoreProvider wanted = store == null ? defaultProvider() : named(store);
        requireSame(operation, wanted, used.get(operation));
        return requireSame(operation, wanted, declared.putIfAbsent(operation, wanted));
    }

    /** Returns the named store, or else the operation's declared one, or else the default. */
    RecordStoreProvider of(String operation, @Nullable String store) {
        RecordStoreProvider known = declared.get(operation);
        if (store == null) {
            return known != null ? known : defaultProvider();
        }
        return requireSame(operation, named(store), known);
    }

    /** Notes that the operation is about to run with this store, and refuses that if it has run with another. */
    void use(String operation, RecordStoreProvider store) {
        RecordStoreProvider known = used.get(operation);
        if (known == null && used.size() < MAX_REMEMBERED) {
            known = used.putIfAbsent(operation, store);
        }
        requireSame(operation, store, known);
    }

    /** Returns the failure for a store whose library or bean the application lacks. */
    SetupException notSetUp(RecordStoreProvider provider) {
        boolean implied = !StringUtils.hasText(configured) && provider.equals(defaultProvider());
        return implied ? noStore(provider.instructions()) : noStore(provider.name(), provider.instructions());
    }

    private static RecordStoreProvider requireSame(
            String operation, RecordStoreProvider wanted, @Nullable RecordStoreProvider known) {
        if (known != null && !known.equals(wanted)) {
            throw new IllegalArgumentException("Operation " + Keys.quote(operation) + " uses both the " + known.name()
                    + " and the " + wanted.name() + " store, so a key could run once in each. Give it the same store"
                    + " everywhere.");
        }
        return wanted;
    }

    private RecordStoreProvider named(String store) {
        RecordStoreProvider provider = find(store)
                .orElseThrow(() -> new IllegalArgumentException(
                        "The store " + Keys.quote(store) + " is unknown. Name one of " + names() + "."));
        return defaultReplacesAll ? defaultProvider() : provider;
    }

    private RecordStoreProvider findDefault() {
        if (StringUtils.hasText(configured)) {
            return find(configured)
                    .orElseThrow(() -> noStore(configured, "Set lockonce.idempotent.store to one of " + names() + "."));
        }
        return providers.stream()
                .filter(RecordStoreProvider::isDefault)
                .findFirst()
                .orElseThrow(() -> noStore("Set lockonce.idempotent.store to one of " + names() + "."));
    }

    /** Says why operations that name no store get this one, or that an operation has named it. */
    String reasonFor(RecordStoreProvider provider) {
        if (StringUtils.hasText(configured)) {
            return provider.name().equalsIgnoreCase(configured.strip())
                    ? "lockonce.idempotent.store names it"
                    : "an operation names it";
        }
        boolean first = providers.stream()
                .filter(RecordStoreProvider::isDefault)
                .limit(1)
                .anyMatch(provider::equals);
        if (!first) {
            return "an operation names it";
        }
        return provider.name().equals("jdbc")
                ? "the application has a DataSource, where a record commits with the work"
                : "the application has no DataSource";
    }

    private static SetupException noStore(String cure) {
        return new SetupException("Lockonce has no store for its records.", cure);
    }

    private static SetupException noStore(String name, String cure) {
        return new SetupException(
                "Lockonce has no " + name.strip().toUpperCase(Locale.ROOT) + " store for its records.", cure);
    }

    private Optional<RecordStoreProvider> find(String name) {
        return providers.stream()
                .filter(each -> each.name().equalsIgnoreCase(name.strip()))
                .findFirst();
    }

    private List<String> names() {
        return providers.stream().map(RecordStoreProvider::name).toList();
    }
}
