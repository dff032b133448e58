package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.leader.LeaderCandidate;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.leader.LeaderTerm;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.LockBackend;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

class LeaderTest {

    private static final String ROLE = "billing";

    private final LocalLockBackend store = new LocalLockBackend();

    static class Poller implements LeaderCandidate {

        final List<String> events = new CopyOnWriteArrayList<>();

        @Override
        public String role() {
            return ROLE;
        }

        @Override
        public void onElected(LeaderTerm term) {
            events.add("elected");
        }

        @Override
        public void onRevoked(LeaderTerm term) {
            events.add("revoked");
        }
    }

    @EnableScheduling
    static class Job {

        private final List<Long> tokens = new CopyOnWriteArrayList<>();

        @Scheduled(fixedDelay = 3_600_000)
        @LeaderOnly(role = "${job.role:billing}")
        public void run() {
            tokens.add(LockHandle.current().fencingToken());
        }

        public List<Long> tokens() {
            return tokens;
        }
    }

    @Test
    void onlyTheLeaderRunsTheJobFromItsFirstTickAndAShutdownHandsOver() {
        instance().withBean(Job.class).withBean(Poller.class).run(first -> {
            Job leading = first.getBean(Job.class);
            Poller poller = first.getBean(Poller.class);
            await().until(() -> leading.tokens().size() == 1 && !poller.events.isEmpty());

            instance().withBean(Job.class).run(second -> {
                Job following = second.getBean(Job.class);
                following.run();
                assertThat(following.tokens()).isEmpty();

                first.close();

                assertThat(poller.events).containsExactly("elected", "revoked");
                await().until(() -> second.getBean(LeaderElection.class).isLeader(ROLE));
                following.run();
                assertThat(following.tokens())
                        .isNotEmpty()
                        .allMatch(token -> token > leading.tokens().get(0));
            });
        });
    }

    @Test
    void aLazyCandidateStandsAndStandsAgainAfterARestartOfTheContext() {
        instance()
                .withBean("poller", Poller.class, Poller::new, bean -> bean.setLazyInit(true))
                .run(context -> {
                    List<String> events = context.getBean(Poller.class).events;
                    await().until(() -> !events.isEmpty());

                    context.stop();
                    context.start();

                    await().untilAsserted(() -> assertThat(events).containsExactly("elected", "revoked", "elected"));
                });
    }

    static class HiddenCandidate {

        @Bean
        @Lazy
        Object poller() {
            return new Poller();
        }
    }

    @Test
    void aCandidateThatStartUpCouldNotFindIsRefusedWhenItIsCreated() {
        instance()
                .withUserConfiguration(HiddenCandidate.class)
                .run(context -> assertThatThrownBy(() -> context.getBean("poller"))
                        .hasStackTraceContaining("'poller' has not stood for its role"));
    }

    @Test
    void aCandidateWithNoStoreFailsStartUp() {
        TestApps.bare()
                .withBean(Poller.class)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("no store"));
    }

    @Test
    void aMockedCandidateIsLeftOut() {
        instance()
                .withInitializer(context -> context.getBeanFactory().registerSingleton("mock", new NoRole()))
                .run(context -> assertThat(context.getBean(LeaderElection.class).roles())
                        .isEmpty());
    }

    @EnableTransactionManagement
    static class WritingJob {

        @Scheduled(fixedDelay = 1_000)
        @LeaderOnly(role = ROLE)
        @Transactional
        public void run() {
            LockHandle term = LockHandle.current();
            DURING_JOB.get().run();
            while (term.isHeld()) {
                Thread.onSpinWait();
            }
        }
    }

    private static final ThreadLocal<Runnable> DURING_JOB = new ThreadLocal<>();

    @Test
    void aJobThatHasLostItsTermCannotCommit() {
        DataSource database = new DriverManagerDataSource("jdbc:h2:mem:leader;DB_CLOSE_DELAY=-1");
        JdbcTemplate jdbc = new JdbcTemplate(database);
        jdbc.execute("CREATE TABLE report (id INT)");
        String key = LeaderElection.keyOf(ROLE);
        DURING_JOB.set(() -> {
            jdbc.update("INSERT INTO report VALUES (1)");
            store.revoke(
                    key,
                    store.inspect(key).toCompletableFuture().join().holders().get(0));
        });

        instance()
                .withPropertyValues("lockonce.lock.lease-time=2s")
                .withBean(JdbcTransactionManager.class, () -> new JdbcTransactionManager(database))
                .withBean(WritingJob.class)
                .run(context -> assertThatThrownBy(context.getBean(WritingJob.class)::run)
                        .isInstanceOf(LockLostException.class));

        assertThat(jdbc.queryForList("SELECT id FROM report")).isEmpty();
    }

    static class NoRole extends Poller {

        @Override
        public String role() {
            return null;
        }
    }

    static class Mistakes {

        @LeaderOnly(role = ROLE)
        public void unscheduled() {}

        @Scheduled(fixedDelay = 1_000)
        @LeaderOnly(role = ROLE)
        public CompletableFuture<Void> later() {
            return new CompletableFuture<>();
        }

        @Scheduled(fixedDelay = 1_000)
        @LeaderOnly(role = "${missing}")
        public void unresolved() {}

        @Scheduled(fixedDelay = 1_000)
        @LeaderOnly(role = ROLE)
        public void job() {}

        @Scheduled(fixedDelay = 1_000)
        @LeaderOnly(role = "other")
        public void callsAJobOfAnotherRole() {
            job();
        }
    }

    @Test
    void everyMistakeIsReportedInOneStart() {
        TestApps.assertRefused(
                instance().withBean(Mistakes.class).withBean("nameless", NoRole.class),
                "not on a @Scheduled method",
                "has a result",
                "missing",
                "callsAJobOfAnotherRole calls it through this",
                "'nameless' cannot stand");
    }

    private ApplicationContextRunner instance() {
        return TestApps.bare().withBean(LockBackend.class, store::peer);
    }
}
