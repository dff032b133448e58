package io.lockonce.consumers;

import org.springframework.util.ClassUtils;

/** The libraries that Lockonce can work with, and that an application must get only by asking for them. */
public enum Library {
    ACTUATOR("org.springframework.boot.actuate.endpoint.annotation.Endpoint"),
    CURATOR("org.apache.curator.framework.CuratorFramework"),
    H2("org.h2.Driver"),
    HIBERNATE("org.hibernate.Session"),
    HIKARI("com.zaxxer.hikari.HikariDataSource"),
    JEDIS("redis.clients.jedis.Jedis"),
    KAFKA("org.apache.kafka.clients.consumer.Consumer"),
    LETTUCE("io.lettuce.core.RedisClient"),
    MARIADB("org.mariadb.jdbc.Driver"),
    MICROMETER_CORE("io.micrometer.core.instrument.MeterRegistry"),
    MYBATIS("org.apache.ibatis.session.SqlSession"),
    MYSQL("com.mysql.cj.jdbc.Driver"),
    POSTGRESQL("org.postgresql.Driver"),
    R2DBC("io.r2dbc.spi.Connection"),
    REACTOR("reactor.core.publisher.Mono"),
    REDISSON("org.redisson.api.RedissonClient"),
    SPRING_DATA_REDIS("org.springframework.data.redis.connection.RedisConnectionFactory"),
    SPRING_INTEGRATION("org.springframework.integration.support.locks.LockRegistry"),
    SPRING_JDBC("org.springframework.jdbc.core.RowMapper"),
    SPRING_SECURITY("org.springframework.security.core.Authentication"),
    SPRING_WEB_MVC("org.springframework.web.servlet.DispatcherServlet"),
    TESTCONTAINERS("org.testcontainers.DockerClientFactory"),
    ZOOKEEPER("org.apache.zookeeper.ZooKeeper");

    private final String className;

    Library(String className) {
        this.className = className;
    }

    boolean isPresent() {
        return ClassUtils.isPresent(className, null);
    }
}
