package io.lockonce.lock.etcd;

import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.TlsChannelCredentials;
import io.lockonce.internal.Keys;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** The members of one etcd cluster, and how to log in to them. It is immutable. */
public final class EtcdServers {

    private static final int DEFAULT_PORT = 2379;

    final List<URI> endpoints;
    final @Nullable String user;
    final String password;
    private final @Nullable ChannelCredentials tls;

    private EtcdServers(List<URI> endpoints, @Nullable String user, String password, @Nullable ChannelCredentials tls) {
        this.endpoints = endpoints;
        this.user = user;
        this.password = password;
        this.tls = tls;
    }

    /**
     * Takes one endpoint or more, each as {@code [http[s]://]host[:port]}. With {@code https}, the JVM's
     * certificates are trusted, unless {@link #withTls} gives others.
     *
     * @throws IllegalArgumentException if there is none, or one has another form
     */
    public static EtcdServers of(List<String> endpoints) {
        if (endpoints.isEmpty()) {
            throw new IllegalArgumentException("Give at least one etcd endpoint, such as http://etcd-1:2379.");
        }
        return new EtcdServers(
                endpoints.stream().map(EtcdServers::parse).distinct().toList(), null, "", null);
    }

    /** Returns a copy that logs in as this user, and again whenever its token has expired. */
    public EtcdServers withUser(String name, String itsPassword) {
        return new EtcdServers(endpoints, name, itsPassword, tls);
    }

    /**
     * Returns a copy that uses TLS for every endpoint.
     *
     * @param trusted null for the JVM's certificates
     * @param identity null for no client certificate
     * @throws IllegalArgumentException if an endpoint starts with {@code http://}
     */
    public EtcdServers withTls(TrustManager @Nullable [] trusted, KeyManager @Nullable [] identity) {
        if (endpoints.stream().anyMatch(endpoint -> "http".equalsIgnoreCase(endpoint.getScheme()))) {
            throw new IllegalArgumentException(
                    "TLS is set up for etcd, but an endpoint starts with http://. Use https://.");
        }
        TlsChannelCredentials.Builder credentials = TlsChannelCredentials.newBuilder();
        if (trusted != null) {
            credentials.trustManager(trusted);
        }
        if (identity != null) {
            credentials.keyManager(identity);
        }
        return new EtcdServers(endpoints, user, password, credentials.build());
    }

    /** Opens no connection yet. */
    ManagedChannel channelTo(URI endpoint) {
        ChannelCredentials byScheme = "https".equalsIgnoreCase(endpoint.getScheme())
                ? TlsChannelCredentials.create()
                : InsecureChannelCredentials.create();
        return Grpc.newChannelBuilderForAddress(
                        endpoint.getHost().replaceAll("[\\[\\]]", ""),
                        endpoint.getPort() < 0 ? DEFAULT_PORT : endpoint.getPort(),
                        Objects.requireNonNullElse(tls, byScheme))
                .directExecutor()
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .build();
    }

    private static URI parse(String endpoint) {
        String text = endpoint.strip();
        if (text.contains("@")) {
            throw new IllegalArgumentException("An etcd endpoint has a user in it. Give the user and password apart.");
        }
        String problem = "The etcd endpoint " + Keys.quote(text) + " must have the form [http[s]://]host[:port].";
        try {
            URI uri = new URI(text.contains("://") ? text : "//" + text);
            if (uri.getHost() == null || uri.getPort() > 65_535 || !text.matches("(?i)(https?://)?[^/?#]+/?")) {
                throw new IllegalArgumentException(problem);
            }
            return uri;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(problem, e);
        }
    }
}
