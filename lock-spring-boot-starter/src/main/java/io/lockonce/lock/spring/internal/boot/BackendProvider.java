package io.lockonce.lock.spring.internal.boot;

import io.lockonce.lock.spi.LockBackend;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.DatabaseReadiness;
import io.lockonce.support.boot.OptionalBeans;
import io.lockonce.support.boot.StoreAddress;
import java.util.Set;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * The base of a built-in backend's configuration class. Register a subclass in {@code
 * META-INF/spring/io.lockonce.lock.spring.LockAutoConfiguration.imports} of any jar. It is loaded even if the store's
 * client library is missing, so its fields and method signatures must not name that library's types.
 */
public abstract class BackendProvider {

    /** How the backend takes part in the choice of the default. */
    protected enum Trait {
        /** It becomes the default if it is the only such backend that is set up. Others must be named. */
        AUTOMATIC,
        /** It is suggested to an application that has no store. */
        SUGGESTED
    }

    final String name;
    final Set<Trait> traits;

    /** A sentence for error messages, on how to set the backend up. */
    final String howToSetUp;

    private final ConfigurableApplicationContext context;
    private volatile String address = "";

    /** Creates the provider of the backend with this name, in lower case. */
    protected BackendProvider(ConfigurableApplicationContext context, String name, String howToSetUp, Trait... traits) {
        this.context = context;
        this.name = name;
        this.howToSetUp = howToSetUp;
        this.traits = Set.of(traits);
    }

    /** Returns what creates the backend, or null if the application has not set it up. It opens no connection. */
    protected abstract @Nullable Supplier<LockBackend> factory(String prefix);

    /** Returns a sentence on why no default can be chosen automatically while this backend is set up, or null. */
    protected @Nullable String whyDefaultMustBeNamed() {
        return null;
    }

    /** Returns a sentence on how to make this backend, which is set up, the default. */
    protected String howToChoose() {
        return "Set lockonce.lock.backend=" + name + ".";
    }

    /** Tells whether the property has a value. If it has, start-up fails unless the client's class is present. */
    protected final boolean isSet(String property, @Nullable String value, String clientClass) {
        if (StringUtils.hasText(value) && !hasClass(clientClass)) {
            throw new SetupException(property + " is set, but its client library is missing.", howToSetUp);
        }
        if (StringUtils.hasText(value)) {
            address = StoreAddress.ofUrl(value);
        }
        return StringUtils.hasText(value);
    }

    /** Tells whether the application has a bean of this type, without creating it. */
    protected final boolean hasBean(String className) {
        return OptionalBeans.count(context, className) > 0;
    }

    /** Tells whether the class is on the application's class path. */
    protected final boolean hasClass(String className) {
        return ClassUtils.isPresent(className, context.getClassLoader());
    }

    /** Returns the only or primary bean of the type. If there is none, the error suggests the alternative. */
    protected final <T> T client(Class<T> type, String alternative) {
        T client = OptionalBeans.only(context, type, LockEngineConfiguration.ENGINE, alternative);
        if (client instanceof DataSource database) {
            DatabaseReadiness.require(database, context.getBeanFactory());
        }
        address = StoreAddress.ofClient(client);
        return client;
    }

    /** Says where the backend that was last made keeps its locks, as {@link StoreAddress} does. */
    protected String address() {
        return address;
    }
}
