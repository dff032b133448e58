package io.lockonce.samples.backoffice;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.config.ScheduledTaskHolder;

/** Three instances that share Redis and a database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class BackOfficeTest {

    private final RedisServer redis = RedisServer.start();
    private final List<ConfigurableApplicationContext> nodes =
            Stream.generate(this::start).limit(3).toList();
    private final JdbcClient database = nodes.get(0).getBean(JdbcClient.class);
    private final ExecutorService threads = Executors.newCachedThreadPool();

    private ConfigurableApplicationContext start() {
        return SpringApplication.run(
                BackOfficeApplication.class,
                "--spring.datasource.url=jdbc:h2:mem:office;LOCK_TIMEOUT=30000",
                "--spring.data.redis.host=" + Loopback.HOST,
                "--spring.data.redis.port=" + redis.port(),
                "--audit.cron=0 0 0 29 2 *");
    }

    @AfterAll
    void stop() {
        threads.shutdownNow();
        nodes.forEach(ConfigurableApplicationContext::close);
        redis.close();
    }

    @Test
    void transfersBothWaysLoseNothing() throws Exception {
        together(60, (node, i) -> node.getBean(Accounts.class).transfer(1 + i % 2, 2 - i % 2, i % 2 == 0 ? 3 : 1));
        Accounts accounts = nodes.get(0).getBean(Accounts.class);
        assertThat(List.of(accounts.balance(1), accounts.balance(2))).containsExactly(9_940L, 10_060L);
    }

    @Test
    void aQuickJobRunsOnceOnNodesWhoseClocksDiffer() throws Exception {
        for (ConfigurableApplicationContext node : nodes) {
            assertThat(node.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                    .singleElement()
                    .satisfies(tick -> tick.getTask().getRunnable().run());
            Thread.sleep(200);
        }
        assertThat(database.sql("SELECT cents FROM audit").query(Long.class).list())
                .containsExactly(20_000L);
    }

    @Test
    void aMissingEntryIsLoadedOnce() throws Exception {
        for (long account : List.of(1L, 2L)) {
            together(
                    12,
                    (node, i) -> assertThat(node.getBean(Statements.class).of(account))
                            .startsWith("Account " + account));
        }
        assertThat(database.sql("SELECT account_id FROM statement_run")
                        .query(Long.class)
                        .list())
                .containsExactlyInAnyOrder(1L, 2L);
    }

    private void together(int calls, BiConsumer<ConfigurableApplicationContext, Integer> call) throws Exception {
        CyclicBarrier start = new CyclicBarrier(calls);
        List<Callable<Integer>> tasks = IntStream.range(0, calls)
                .<Callable<Integer>>mapToObj(i -> () -> {
                    start.await();
                    call.accept(nodes.get(i % nodes.size()), i);
                    return i;
                })
                .toList();
        for (Future<Integer> done : threads.invokeAll(tasks)) {
            done.get();
        }
    }
}
