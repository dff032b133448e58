package io.lockonce.lock.spring.internal.boot;

import io.lockonce.internal.Keys;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.internal.store.BackendReplacer;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider.Trait;
import io.lockonce.support.SetupException;
import io.lockonce.support.check.SetupCheck;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.StringUtils;

/** Chooses the default among the backends that are set up. */
final class BackendChoice {

    private static final Logger log = LoggerFactory.getLogger(BackendChoice.class);

    private final ConfigurableApplicationContext context;
    private final @Nullable String named;
    private final Collection<BackendProvider> providers;
    private final Map<String, Supplier<LockBackend>> available = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    /** The backends that may become the default without being named. */
    private final Set<String> candidates = new TreeSet<>();

    private String whyCandidate = "it is the only lock server that is set up";

    /** The default backend and the reason for it, once something has needed it. */
    private final Map<String, String> reasons = new ConcurrentSkipListMap<>(String.CASE_INSENSITIVE_ORDER);

    /** The provider that forbids an automatic choice, if one does. */
    private @Nullable BackendProvider objector;

    /** The engine creates these itself, so it can close them and create them again. */
    private final Map<String, Supplier<LockBackend>> builtIn = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    BackendChoice(ConfigurableApplicationContext context, LockProperties properties) {
        this.context = context;
        named = properties.backend();
        providers = context.getBeansOfType(BackendProvider.class).values();
        String prefix = Keys.requireValidPrefix(properties.prefix());
        for (BackendProvider provider : providers) {
            Supplier<LockBackend> factory = provider.factory(prefix);
            if (factory == null) {
                continue;
            }
            builtIn.put(provider.name, factory);
            if (provider.traits.contains(Trait.AUTOMATIC)) {
                candidates.add(provider.name);
            }
            if (objector == null && provider.whyDefaultMustBeNamed() != null) {
                objector = provider;
            }
        }
        BackendReplacer replacer =
                context.getBeanProvider(BackendReplacer.class).getIfAvailable();
        if (replacer != null) {
            replaceAll(replacer, context.getBeansOfType(LockBackend.class).values());
            return;
        }
        available.putAll(builtIn);
        List<LockBackend> own = ownBackends(context.getBeanFactory());
        if (!own.isEmpty() || objector != null) {
            whyCandidate = "it is the application's own LockBackend bean";
            candidates.clear();
        }
        for (LockBackend backend : own) {
            available.put(backend.name(), () -> backend);
            candidates.add(backend.name());
            builtIn.remove(backend.name());
        }
    }

    /**
     * Replaces every backend for a test, whether or not it is set up. The default keeps its name, so that a call which
     * names it and one which does not still share their locks. Of several built-in candidates, the last is taken.
     */
    private void replaceAll(BackendReplacer replacer, Collection<LockBackend> beans) {
        List<String> own = beans.stream().map(LockBackend::name).toList();
        List<String> provided =
                providers.stream().map(provider -> provider.name).toList();
        String implied = provided.stream().filter(candidates::contains).reduce("local", (earlier, later) -> later);
        candidates.clear();
        candidates.addAll(own.isEmpty() ? List.of(implied) : own);
        builtIn.clear();
        whyCandidate = "the test keeps every backend in memory";
        Stream.concat(own.stream(), provided.stream())
                .map(replacer::replacementFor)
                .forEach(backend -> available.put(backend.name(), () -> backend));
    }

    /** Returns a builder with every backend. None is made, and no default is chosen, until a lock needs it. */
    LockEngine.Builder engine() {
        LockEngine.Builder engine =
                LockEngine.builderWithDefault(() -> SetupCheck.completing(context, this::chooseDefault));
        available.forEach((name, factory) -> engine.backend(name, () -> make(name, factory)));
        builtIn.forEach(engine::replaceable);
        return engine;
    }

    private LockBackend make(String name, Supplier<LockBackend> factory) {
        LockBackend backend;
        try {
            backend = factory.get();
        } catch (IllegalArgumentException e) {
            throw LockEngineConfiguration.wrongSetting(e);
        }
        String address = builtIn.containsKey(name)
                ? provider(name).map(BackendProvider::address).orElse("")
                : "";
        log.info("Locks use {}{}, because {}", name, address, reasons.getOrDefault(name, "a lock names it."));
        return backend;
    }

    private Optional<BackendProvider> provider(String name) {
        return providers.stream()
                .filter(provider -> provider.name.equalsIgnoreCase(name))
                .findFirst();
    }

    /** Returns the application's backends, one for each name. */
    private static List<LockBackend> ownBackends(ConfigurableListableBeanFactory beans) {
        Map<String, List<String>> beanNames = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        beans.getBeansOfType(LockBackend.class)
                .forEach((bean, backend) -> beanNames
                        .computeIfAbsent(backend.name(), first -> new ArrayList<>())
                        .add(bean));
        return beanNames.entrySet().stream()
                .map(each -> beans.getBean(choose(each.getKey(), each.getValue(), beans), LockBackend.class))
                .toList();
    }

    private static String choose(String backend, List<String> beanNames, ConfigurableListableBeanFactory beans) {
        List<String> primary = beanNames.stream()
                .filter(name -> beans.containsBeanDefinition(name)
                        && beans.getMergedBeanDefinition(name).isPrimary())
                .toList();
        // One object may be offered as several beans.
        List<String> distinct =
                beanNames.stream().map(beans::getBean).distinct().count() == 1 ? beanNames.subList(0, 1) : beanNames;
        return Stream.of(primary, distinct)
                .filter(names -> names.size() == 1)
                .findFirst()
                .orElseThrow(() -> new SetupException(
                        "The beans " + beanNames + " are all lock backends named " + Keys.quote(backend) + ".",
                        "Mark exactly one of them as @Primary."))
                .get(0);
    }

    String chooseDefault() {
        if (StringUtils.hasText(named)) {
            if (available.containsKey(named.strip())) {
                reasons.put(named.strip(), "lockonce.lock.backend names it.");
                return named.strip();
            }
            throw new SetupException(
                    "lockonce.lock.backend is " + Keys.quote(named) + ", but only these are set up: "
                            + available.keySet() + ".",
                    provider(named.strip()).map(provider -> provider.howToSetUp).orElseGet(this::cure));
        }
        if (candidates.size() == 1) {
            String only = candidates.iterator().next();
            reasons.put(only, whyCandidate + ".");
            return only;
        }
        if (candidates.isEmpty() && objector != null) {
            throw new SetupException(String.valueOf(objector.whyDefaultMustBeNamed()), objector.howToChoose());
        }
        throw new SetupException(
                candidates.isEmpty()
                        ? "Lockonce has no store to keep its locks in."
                        : "More than one lock backend is set up: " + candidates + ".",
                cure());
    }

    /** Names a backend that the application has, or else says how to get one. Memory is never suggested. */
    private String cure() {
        Optional<String> atHand = candidates.stream()
                .findFirst()
                .or(() -> providers.stream()
                        .map(provider -> provider.name)
                        .filter(name -> builtIn.containsKey(name) && !name.equals("local"))
                        .findFirst());
        return atHand.map(name -> provider(name)
                        .map(BackendProvider::howToChoose)
                        .orElse("Set lockonce.lock.backend=" + name + "."))
                .or(() -> providers.stream()
                        .filter(provider -> provider.traits.contains(Trait.SUGGESTED))
                        .map(provider -> provider.howToSetUp)
                        .findFirst())
                .orElseThrow();
    }
}
