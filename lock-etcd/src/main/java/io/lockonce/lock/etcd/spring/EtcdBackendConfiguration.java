package io.lockonce.lock.etcd.spring;

import io.lockonce.internal.Keys;
import io.lockonce.lock.etcd.EtcdLockBackend;
import io.lockonce.lock.etcd.EtcdServers;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslManagerBundle;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.StringUtils;

/** The backend {@code etcd}, on the endpoints that the settings name. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(EtcdBackendConfiguration.Settings.class)
final class EtcdBackendConfiguration extends BackendProvider {

    private final Settings settings;
    private final ObjectProvider<SslBundles> bundles;

    EtcdBackendConfiguration(
            ConfigurableApplicationContext context, Settings settings, ObjectProvider<SslBundles> bundles) {
        super(context, "etcd", "For etcd, set lockonce.lock.etcd.endpoints.", Trait.AUTOMATIC, Trait.SUGGESTED);
        this.settings = settings;
        this.bundles = bundles;
    }

    @Override
    protected @Nullable Supplier<LockBackend> factory(String prefix) {
        List<String> endpoints = settings.endpoints();
        return endpoints == null || endpoints.isEmpty()
                ? null
                : () -> EtcdLockBackend.connectingTo(withTls(withUser(EtcdServers.of(endpoints))), prefix);
    }

    @Override
    protected String address() {
        return " at " + String.join(", ", Objects.requireNonNull(settings.endpoints()));
    }

    private EtcdServers withUser(EtcdServers servers) {
        String user = settings.username();
        String password = settings.password();
        if (StringUtils.hasLength(user) != StringUtils.hasLength(password)) {
            throw new IllegalArgumentException("Set both of lockonce.lock.etcd.username and password, or neither.");
        }
        return StringUtils.hasLength(user) ? servers.withUser(user, Objects.requireNonNull(password)) : servers;
    }

    private EtcdServers withTls(EtcdServers servers) {
        String name = settings.sslBundle();
        if (!StringUtils.hasText(name)) {
            return servers;
        }
        try {
            SslManagerBundle managers = bundles.getObject().getBundle(name).getManagers();
            return servers.withTls(managers.getTrustManagers(), managers.getKeyManagers());
        } catch (NoSuchSslBundleException e) {
            throw new IllegalArgumentException(
                    "lockonce.lock.etcd.ssl-bundle is " + Keys.quote(name) + ". Define it under spring.ssl.bundle.", e);
        }
    }

    /**
     * An etcd cluster for locks.
     *
     * @param endpoints Members of the cluster, each as [http[s]://]host[:port].
     * @param username User to log in as.
     * @param password Password of that user.
     * @param sslBundle Name of the SSL bundle with the certificates to trust, and any client certificate.
     */
    @ConfigurationProperties("lockonce.lock.etcd")
    record Settings(
            @Nullable List<String> endpoints,
            @Nullable String username,
            @Nullable String password,
            @Nullable String sslBundle) {

        @Override
        public String toString() {
            return "the etcd settings of user " + username;
        }
    }
}
