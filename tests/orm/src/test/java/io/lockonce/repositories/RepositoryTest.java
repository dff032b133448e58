package io.lockonce.repositories;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spring.DistributedLock;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** Both starters on interfaces that Spring Data and MyBatis implement. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RepositoryTest {

    @Entity(name = "Counter")
    static class Counter {
        @Id
        long id;

        int hits;
    }

    interface Counters extends JpaRepository<Counter, Long> {
        @DistributedLock(name = "counter", key = "#id", waitTime = "0")
        long countById(long id);

        @Modifying
        @Transactional
        @Idempotent(name = "hit", key = "#id")
        @Query("update Counter set hits = hits + 1 where id = :id")
        int hit(long id);
    }

    @Mapper
    interface CounterMapper {
        @DistributedLock(name = "counter", key = "#id", waitTime = "0")
        @Idempotent(name = "mapped-hit", key = "#id")
        @Update("update counter set hits = hits + 1 where id = #{id}")
        int hit(long id);
    }

    @EnableAutoConfiguration
    @EnableJpaRepositories(considerNestedRepositories = true)
    static class Beans {}

    static class CallsBoth {
        @DistributedLock
        void locked() {}

        @Idempotent(name = "once", key = "#id")
        void once(long id) {}

        void both() {
            locked();
            once(1);
        }
    }

    private final ConfigurableApplicationContext context = start(Beans.class);
    private final JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);

    @AfterAll
    void close() {
        context.close();
    }

    @Test
    void aRepositoryMethodIsLocked() {
        Counters counters = context.getBean(Counters.class);

        assertThat(counters.countById(1)).isZero();
        assertWaitsFor("counter:1", () -> counters.countById(1));
    }

    @Test
    void aRepositoryMethodRunsOnce() {
        assertRunsOnce(2, () -> context.getBean(Counters.class).hit(2));
    }

    @Test
    void aMapperMethodIsLockedAndRunsOnce() {
        CounterMapper mapper = context.getBean(CounterMapper.class);

        assertRunsOnce(3, () -> mapper.hit(3));
        assertWaitsFor("counter:3", () -> mapper.hit(3));
    }

    @Test
    void callsThroughThisAreReportedTogetherForBothStarters() {
        assertThatThrownBy(() -> start(Beans.class, CallsBoth.class).close())
                .hasMessageContainingAll("@DistributedLock on", "@Idempotent on");
    }

    private void assertRunsOnce(long id, IntSupplier hit) {
        jdbc.update("insert into counter (id, hits) values (?, 0)", id);

        assertThat(List.of(hit.getAsInt(), hit.getAsInt())).containsExactly(1, 1);
        assertThat(jdbc.queryForObject("select hits from counter where id = ?", Integer.class, id))
                .isOne();
    }

    private void assertWaitsFor(String key, Runnable call) {
        try (LockHandle held = context.getBean(LockTemplate.class).acquire(LockRequest.of(key))) {
            assertThatThrownBy(() -> CompletableFuture.runAsync(call, task -> new Thread(task).start())
                            .join())
                    .hasCauseInstanceOf(LockTimeoutException.class);
        }
    }

    private static ConfigurableApplicationContext start(Class<?>... beans) {
        return new SpringApplicationBuilder(beans)
                .properties(
                        "spring.application.name=counters",
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "mybatis-plus.global-config.banner=false",
                        "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID(),
                        "spring.jpa.hibernate.ddl-auto=update",
                        "lockonce.lock.backend=local",
                        "lockonce.idempotent.jdbc.initialize-schema=always")
                .run();
    }
}
