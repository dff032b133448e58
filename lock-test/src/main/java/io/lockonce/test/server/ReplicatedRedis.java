package io.lockonce.test.server;

import java.util.List;

/** Redis servers that replace a failed primary, but only when a test asks for a failover. */
public interface ReplicatedRedis extends AutoCloseable {

    /** Returns the Spring Boot properties that connect to these servers, each as {@code name=value}. */
    List<String> properties();

    /** Returns the ports that a client is first given. */
    List<Integer> seedPorts();

    /** Returns the port that a server really listens on, given the port under which it is announced. */
    int directPort(int announced);

    /** Returns the servers that are primaries now. */
    List<RedisServer> primaries();

    /** Returns the primary that serves this Redis key now. */
    RedisServer primaryOf(String key);

    /** Returns the one replica of a primary. */
    RedisServer replicaOf(RedisServer primary);

    /** Kills the primary, and returns when its replica has taken over. */
    void failOver(RedisServer primary);

    /** Returns when the primary's replica has taken over. The old primary lives on, and its clients still reach it. */
    void failOverAlive(RedisServer primary);

    /** Keeps every other server from reaching the primary. Its clients still do. */
    void cutOff(RedisServer primary);

    /** Ends every fault, and returns when each primary has its replica again. */
    void heal();

    @Override
    void close();
}
