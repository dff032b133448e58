package io.lockonce.lock.spring.internal.boot;

import io.lockonce.internal.Keys;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.RedisSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.StringUtils;

/** Chooses the default among the backends that are set up. */
final class Backends {

    /** The rest are taken only when named. */
    private static final Set<String> AUTOMATIC = Set.of("redis", "redlock", "zookeeper");

    /** How the beans are named that {@code @InMemoryLockonce} puts in the place of all others. */
    private static final String TEST_BEANS = "lockonceTestLocks.";

    private final @Nullable String named;
    private final Map<String, Supplier<LockBackend>> offers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> candidates = new TreeSet<>();

    /** The engine makes these itself, so it can close them and make them anew. */
    private final Map<String, Supplier<LockBackend>> builtIn = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    Backends(ConfigurableApplicationContext context, LockProperties properties, RedisSettings redis) {
        named = properties.backend();
        builtIn.putAll(new BuiltInBackends(context, properties, redis).offers());
        offers.putAll(builtIn);
        List<LockBackend> own = ownBackends(context.getBeanFactory());
        // With Redisson, old code may take locks that only its own backend would exclude, so nothing is a safe guess.
        if (own.isEmpty() && !offers.containsKey("redisson")) {
            offers.keySet().stream().filter(AUTOMATIC::contains).forEach(candidates::add);
        }
        for (LockBackend backend : own) {
            offers.put(backend.name(), () -> backend);
            candidates.add(backend.name());
            builtIn.remove(backend.name());
        }
    }

    /** Returns a builder with every backend. */
    LockEngine.Builder engine() {
        String chosen = chooseDefault();
        LockEngine.Builder engine =
                LockEngine.builder(Objects.requireNonNull(offers.remove(chosen)).get());
        offers.forEach(engine::backend);
        builtIn.forEach(engine::replaceable);
        return engine;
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
        List<String> forTests =
                beanNames.stream().filter(name -> name.startsWith(TEST_BEANS)).toList();
        List<String> primary = beanNames.stream()
                .filter(name -> beans.containsBeanDefinition(name)
                        && beans.getMergedBeanDefinition(name).isPrimary())
                .toList();
        // One object may be offered as several beans.
        List<String> distinct =
                beanNames.stream().map(beans::getBean).distinct().count() == 1 ? beanNames.subList(0, 1) : beanNames;
        return Stream.of(forTests, primary, distinct)
                .filter(names -> names.size() == 1)
                .findFirst()
                .orElseThrow(() -> new SetupException(
                        "The beans " + beanNames + " are all lock backends named " + Keys.quote(backend) + ".",
                        "Mark exactly one of them as @Primary."))
                .get(0);
    }

    private String chooseDefault() {
        Map<String, String> setUp = BuiltInBackends.SET_UP;
        if (StringUtils.hasText(named)) {
            if (offers.containsKey(named.strip())) {
                return named.strip();
            }
            throw new SetupException(
                    "lockonce.lock.backend is " + Keys.quote(named) + ", but only these are set up: " + offers.keySet()
                            + ".",
                    setUp.getOrDefault(named.strip().toLowerCase(Locale.ROOT), "Name one of them."));
        }
        if (candidates.size() == 1) {
            return candidates.iterator().next();
        } else if (!candidates.isEmpty()) {
            throw new SetupException(
                    "More than one lock backend is set up: " + candidates + ".",
                    "Set lockonce.lock.backend to one of " + offers.keySet() + ".");
        } else if (offers.containsKey("redisson")) {
            throw new SetupException(
                    "The application has a RedissonClient, whose locks only the backend redisson excludes.",
                    "Set lockonce.lock.backend to one of " + offers.keySet() + ".");
        }
        throw new SetupException(
                "Lockonce has no store to keep its locks in.",
                setUp.get("redis") + " " + setUp.get("zookeeper") + " " + setUp.get("jdbc")
                        + " For locks within one JVM only, set lockonce.lock.backend=local.");
    }
}
