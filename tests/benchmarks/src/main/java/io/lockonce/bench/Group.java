package io.lockonce.bench;

import java.time.Duration;
import java.util.List;

/** Rows that are compared with each other. The first is Lockonce's. */
record Group(String name, String title, Workload workload, Duration delay, List<Contender> contenders) {

    private static final List<Contender> ON_REDIS = List.of(
            Contender.LOCKONCE,
            Contender.REDISSON,
            Contender.INTEGRATION_SPIN,
            Contender.INTEGRATION_PUB_SUB,
            Contender.BARE);
    private static final List<Contender> ON_ZOOKEEPER = List.of(Contender.LOCKONCE_ZOOKEEPER, Contender.CURATOR);
    private static final List<Contender> ON_ETCD = List.of(Contender.LOCKONCE_ETCD, Contender.JETCD);
    private static final List<Contender> ON_JDBC =
            List.of(Contender.LOCKONCE_JDBC, Contender.SHEDLOCK, Contender.INTEGRATION_JDBC);
    private static final List<Contender> RECORDS_ON_REDIS =
            List.of(Contender.IDEMPOTENT_REDIS, Contender.BY_HAND_REDIS);
    private static final List<Contender> RECORDS_ON_JDBC = List.of(Contender.IDEMPOTENT_JDBC, Contender.BY_HAND_JDBC);
    private static final List<Contender> WITH_STEPS = List.of(Contender.STEPS, Contender.RECOVERY_POINTS);
    private static final Duration DELAY = Duration.ofMillis(1);

    static final List<Group> ALL = List.of(
            new Group("solo", "Solo", Workload.SOLO, Duration.ZERO, ON_REDIS),
            new Group("spread", "Spread", Workload.SPREAD, Duration.ZERO, ON_REDIS),
            new Group("hot", "Hot", Workload.HOT, Duration.ZERO, ON_REDIS),
            new Group("work", "Hot, 1 ms of work", Workload.HOT_WORK, Duration.ZERO, ON_REDIS),
            new Group("spread-delay", "Spread, 1 ms delay", Workload.SPREAD, DELAY, ON_REDIS),
            new Group("hot-delay", "Hot, 1 ms delay", Workload.HOT, DELAY, ON_REDIS),
            new Group("work-delay", "Hot, 1 ms of work and delay", Workload.HOT_WORK, DELAY, ON_REDIS),
            new Group("zookeeper-solo", "ZooKeeper, solo", Workload.SOLO, Duration.ZERO, ON_ZOOKEEPER),
            new Group("zookeeper-hot", "ZooKeeper, hot", Workload.HOT, Duration.ZERO, ON_ZOOKEEPER),
            new Group("etcd-solo", "etcd, solo", Workload.SOLO, Duration.ZERO, ON_ETCD),
            new Group("etcd-hot", "etcd, hot", Workload.HOT, Duration.ZERO, ON_ETCD),
            new Group("jdbc-solo", "PostgreSQL, solo", Workload.SOLO, Duration.ZERO, ON_JDBC),
            new Group("jdbc-spread", "PostgreSQL, spread", Workload.SPREAD, Duration.ZERO, ON_JDBC),
            new Group("jdbc-hot", "PostgreSQL, hot", Workload.HOT, Duration.ZERO, ON_JDBC),
            new Group(
                    "segments",
                    "Hot, 5 ms of work",
                    Workload.SLOW_WORK,
                    Duration.ZERO,
                    List.of(Contender.SEGMENTS_ANY, Contender.SEGMENTS_HASH, Contender.LOCKONCE)),
            new Group(
                    "first-redis",
                    "Idempotent first call, Redis",
                    Workload.FIRST_CALL,
                    Duration.ZERO,
                    RECORDS_ON_REDIS),
            new Group("replay-redis", "Replay, Redis", Workload.REPLAY, Duration.ZERO, RECORDS_ON_REDIS),
            new Group(
                    "first-jdbc",
                    "Idempotent first call, PostgreSQL",
                    Workload.FIRST_CALL,
                    Duration.ZERO,
                    RECORDS_ON_JDBC),
            new Group("replay-jdbc", "Replay, PostgreSQL", Workload.REPLAY, Duration.ZERO, RECORDS_ON_JDBC),
            new Group("steps", "Three steps, PostgreSQL", Workload.FIRST_CALL, Duration.ZERO, WITH_STEPS),
            new Group("steps-delay", "Three steps, 1 ms delay", Workload.FIRST_CALL, DELAY, WITH_STEPS));
}
