package io.lockonce.bench;

import org.springframework.integration.redis.util.RedisLockRegistry;

/** A library, at its defaults, on one kind of server. */
enum Contender {
    LOCKONCE("Lockonce", Store.REDIS),
    REDISSON("Redisson", Store.REDIS),
    INTEGRATION_SPIN("Spring Integration, spin", Store.REDIS),
    INTEGRATION_PUB_SUB("Spring Integration, pub/sub", Store.REDIS),
    BARE("bare SET NX", Store.REDIS),
    SEGMENTS_ANY("Lockonce, any of 16 segments", Store.REDIS),
    SEGMENTS_HASH("Lockonce, 16 segments by hash", Store.REDIS),
    LOCKONCE_ZOOKEEPER("Lockonce", Store.ZOOKEEPER),
    CURATOR("Curator", Store.ZOOKEEPER),
    LOCKONCE_ETCD("Lockonce", Store.ETCD),
    JETCD("jetcd", Store.ETCD),
    LOCKONCE_JDBC("Lockonce", Store.POSTGRESQL),
    SHEDLOCK("ShedLock", Store.POSTGRESQL),
    INTEGRATION_JDBC("Spring Integration", Store.POSTGRESQL),
    IDEMPOTENT_REDIS("Lockonce", Store.REDIS),
    BY_HAND_REDIS("by hand", Store.REDIS),
    IDEMPOTENT_JDBC("Lockonce", Store.POSTGRESQL),
    BY_HAND_JDBC("by hand", Store.POSTGRESQL),
    STEPS("Lockonce", Store.POSTGRESQL),
    RECOVERY_POINTS("by hand", Store.POSTGRESQL);

    enum Store {
        REDIS,
        ZOOKEEPER,
        ETCD,
        POSTGRESQL
    }

    final String label;
    final Store store;

    Contender(String label, Store store) {
        this.label = label;
        this.store = store;
    }

    /** The server is a port on loopback, or a URL. */
    Client connect(String server) throws Exception {
        return switch (this) {
            case LOCKONCE -> LockClients.lockonce(LockClients.redis(server));
            case REDISSON -> LockClients.redisson(server);
            case INTEGRATION_SPIN -> LockClients.integration(server, RedisLockRegistry.RedisLockType.SPIN_LOCK);
            case INTEGRATION_PUB_SUB -> LockClients.integration(server, RedisLockRegistry.RedisLockType.PUB_SUB_LOCK);
            case BARE -> LockClients.bare(server);
            case SEGMENTS_ANY -> LockClients.anySegment(LockClients.redis(server));
            case SEGMENTS_HASH -> LockClients.hashedSegment(LockClients.redis(server));
            case LOCKONCE_ZOOKEEPER -> LockClients.lockonce(LockClients.zooKeeper(server));
            case CURATOR -> LockClients.curator(server);
            case LOCKONCE_ETCD -> EtcdLockClients.lockonce(server);
            case JETCD -> EtcdLockClients.jetcd(server);
            case LOCKONCE_JDBC -> LockClients.lockonce(JdbcLockClients.engine(JdbcLockClients.pool(server)));
            case SHEDLOCK -> JdbcLockClients.shedLock(JdbcLockClients.pool(server));
            case INTEGRATION_JDBC -> JdbcLockClients.integration(JdbcLockClients.pool(server));
            case IDEMPOTENT_REDIS -> Payments.onRedis(server, Payments::annotatedOnRedis);
            case BY_HAND_REDIS -> Payments.onRedis(server, Payments::byHandOnRedis);
            case IDEMPOTENT_JDBC -> Payments.onDatabase(server, Payments::annotatedOnDatabase);
            case BY_HAND_JDBC -> Payments.onDatabase(server, Payments::byHandOnDatabase);
            case STEPS -> ThreeSteps.on(server, ThreeSteps::withSteps);
            case RECOVERY_POINTS -> ThreeSteps.on(server, ThreeSteps::byHand);
        };
    }
}
