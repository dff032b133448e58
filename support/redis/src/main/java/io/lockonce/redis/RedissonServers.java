package io.lockonce.redis;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.redisson.config.Config;
import org.redisson.config.SentinelServersConfig;
import org.redisson.misc.RedisURI;

/**
 * The servers that Redisson's settings name.
 *
 * @param urls those to ask first, as Redisson writes them
 */
record RedissonServers(List<String> urls, Function<Connector, Topology> topology) {

    /** In a client's settings, {@code useXxx} changes nothing. It returns the kind in use, and throws for any other. */
    static RedissonServers of(Config config) {
        if (config.isSingleConfig()) {
            return single(config.useSingleServer().getAddress());
        } else if (config.isClusterConfig()) {
            List<String> nodes = List.copyOf(config.useClusterServers().getNodeAddresses());
            return new RedissonServers(nodes, connector -> new ClusterTopology(addresses(nodes), connector));
        } else if (config.isSentinelConfig()) {
            SentinelServersConfig sentinels = config.useSentinelServers();
            List<String> nodes = List.copyOf(sentinels.getSentinelAddresses());
            return new RedissonServers(
                    nodes, connector -> new SentinelTopology(sentinels.getMasterName(), addresses(nodes), connector));
        }
        try {
            return single(config.useMasterSlaveServers().getMasterAddress());
        } catch (IllegalStateException otherKind) {
            return replicated(config);
        }
    }

    /** Returns the server's URL if it is in the settings, where it may hold a password or name a Unix socket. */
    Optional<String> urlOf(Address address) {
        return urls.stream().filter(url -> address(url).equals(address)).findFirst();
    }

    private static RedissonServers single(String url) {
        return new RedissonServers(List.of(url), connector -> new SingleTopology(address(url)));
    }

    private static RedissonServers replicated(Config config) {
        List<String> nodes;
        try {
            nodes = List.copyOf(config.useReplicatedServers().getNodeAddresses());
        } catch (IllegalStateException otherKind) {
            throw new IllegalArgumentException(
                    "Lockonce does not know the kind of servers that Redisson is set up with. Set lockonce.redis.url to"
                            + " the address of one server or proxy.",
                    otherKind);
        }
        return new RedissonServers(nodes, connector -> new StaticTopology(addresses(nodes), false, connector));
    }

    private static List<Address> addresses(List<String> urls) {
        return urls.stream().map(RedissonServers::address).toList();
    }

    private static Address address(String url) {
        RedisURI uri = new RedisURI(url);
        return new Address(Objects.requireNonNull(uri.getHost()), uri.getPort());
    }
}
