package io.lockonce.compatibility;

import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ZooKeeperServer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** A Redis, a ZooKeeper and a database with the release's tables. Closing them closes the nodes on them first. */
final class Servers implements AutoCloseable {

    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final Map<String, String> settings = new HashMap<>();
    private final Map<String, Store> stores = new HashMap<>();

    private Servers(DatabaseServer database, String dialect) {
        String url = own(database).newDatabase();
        RedisServer redis = own(RedisServer.start());
        ZooKeeperServer zooKeeper = own(ZooKeeperServer.start());
        stores.put("jdbc", own(new JdbcStore(url, dialect)));
        stores.put("redis", own(new RedisStore(redis.address())));
        stores.put("zookeeper", own(new ZooKeeperStore(zooKeeper.connectString())));
        settings.put("spring.datasource.url", url);
        settings.put("spring.data.redis.host", Loopback.HOST);
        settings.put("spring.data.redis.port", String.valueOf(redis.port()));
        settings.put("lockonce.lock.zookeeper.connect-string", zooKeeper.connectString());
    }

    static Servers withPostgres() {
        return new Servers(DatabaseServer.postgres(), "postgresql");
    }

    static Servers withMariaDb() {
        return new Servers(DatabaseServer.mariaDb(), "mysql");
    }

    /** Returns the store that Lockonce's settings call by this name. */
    Store store(String name) {
        return stores.get(name);
    }

    Node startCurrent(Map<String, String> more) {
        return own(Node.current(with(more)));
    }

    Node startCurrentApart(Map<String, String> more) {
        return own(Node.currentApart(with(more)));
    }

    Node startRelease(Map<String, String> more) {
        return own(Node.release(with(more)));
    }

    <T extends AutoCloseable> T own(T resource) {
        started.push(resource);
        return resource;
    }

    private Map<String, String> with(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(more);
        return all;
    }

    @Override
    public void close() {
        while (!started.isEmpty()) {
            try {
                started.pop().close();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
