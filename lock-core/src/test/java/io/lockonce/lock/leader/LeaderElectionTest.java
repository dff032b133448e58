package io.lockonce.lock.leader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.LockState;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LeaderElectionTest {

    private static final String ROLE = "billing";

    private final LocalLockBackend store = new LocalLockBackend();
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final List<String> events = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Boolean> mayFinish = new CompletableFuture<>();

    @AfterEach
    void closeAll() throws Exception {
        mayFinish.complete(true);
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }

    @Test
    void aStopRevokesBeforeTheRivalIsElectedWithAHigherToken() {
        LeaderElection first = started(new Recording("a"));
        LeaderElection second = started(new Recording("b"));
        long token = first.term(ROLE).orElseThrow().fencingToken();
        assertThat(second.isLeader(ROLE)).isFalse();
        awaitEvents("a elected");

        first.stop();

        awaitEvents("a elected", "a revoked", "b elected");
        assertThat(second.term(ROLE).orElseThrow().fencingToken()).isGreaterThan(token);
    }

    @Test
    void aLeaderThatResignsStandsAgainBehindItsRival() {
        LeaderElection first = started(new Recording("a"));
        LeaderElection second = started(new Recording("b"));
        awaitEvents("a elected");

        first.term(ROLE).orElseThrow().resign();
        awaitEvents("a elected", "a revoked", "b elected");
        second.stop();

        awaitEvents("a elected", "a revoked", "b elected", "b revoked", "a elected");
    }

    @Test
    void aSlowOnRevokedKeepsRivalsOutOfItsOwnRoleAndDelaysNothingElse() {
        Recording slow = new Recording("slow") {
            @Override
            public void onRevoked(LeaderTerm term) {
                mayFinish.join();
            }
        };
        LeaderElection first = started(slow, new Recording("a"), new Recording("x", "other"));
        LeaderElection second = started(new Recording("b"), new Recording("y", "other"));
        await().until(() -> events.size() == 3);
        LeaderTerm term = first.term(ROLE).orElseThrow();

        term.resign();
        first.term("other").orElseThrow().resign();

        await().until(() -> events.containsAll(List.of("a revoked", "x revoked", "y elected")));
        assertThat(term.isActive()).isFalse();
        assertThat(term.isHeld()).isTrue();
        assertThat(second.isLeader(ROLE)).isFalse();
        mayFinish.complete(true);
        await().until(() -> second.isLeader(ROLE));
    }

    @Test
    void aLoopIsInterruptedAtALossAndTheInstanceStandsAgain() {
        started(new Recording("a") {
            @Override
            public void onElected(LeaderTerm term) throws Exception {
                super.onElected(term);
                new CountDownLatch(1).await();
            }
        });
        awaitEvents("a elected");

        forceRelease();

        awaitEvents("a elected", "a revoked", "a elected");
    }

    @Test
    void aCandidateThatCannotLeadIsRevokedAndGivesWay() {
        started(new Recording("a") {
            @Override
            public void onElected(LeaderTerm term) throws Exception {
                super.onElected(term);
                mayFinish.join();
                throw new IllegalStateException("no connection");
            }
        });
        started(new Recording("b"));
        awaitEvents("a elected");

        mayFinish.complete(true);

        awaitEvents("a elected", "a revoked", "b elected");
    }

    @Test
    void aResignationWaitsForARunningCallAndAdmitsNoOther() {
        LeaderElection first = started(new Recording("a"));
        LeaderElection second = started(new Recording("b"));
        awaitEvents("a elected");

        boolean ran = first.runIfLeader(ROLE, term -> {
            assertThat(LockHandle.current()).isSameAs(term);
            term.close();
            awaitEvents("a elected", "a revoked");
            assertThat(first.runIfLeader(ROLE, nested -> events.add("nested"))).isFalse();
            await().during(Duration.ofMillis(300)).until(() -> term.isHeld() && !second.isLeader(ROLE));
            return true;
        });

        assertThat(ran).isTrue();
        awaitEvents("a elected", "a revoked", "b elected");
    }

    @Test
    void aLossInterruptsARunningCallAndLeavesItsThreadClean() {
        LeaderElection election = started(new Recording("a"));

        election.runIfLeader(ROLE, term -> {
            forceRelease();
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
            assertThat(term.isHeld()).isFalse();
            return true;
        });

        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void aFollowerThatStopsLeavesTheQueueAndCanStartAgain() {
        LeaderElection first = started(new Recording("a"));
        LeaderElection second = started(new Recording("b"));
        await().until(() -> state().waiters().size() == 1);

        second.stop();
        await().until(() -> state().waiters().isEmpty());
        first.stop();
        second.start();

        assertThat(second.isLeader(ROLE)).isTrue();
    }

    @Test
    void aCandidateThatIsAddedDuringATermIsToldOfItOnce() {
        LeaderElection election = started(new Recording("a"));
        Recording late = new Recording("late");
        awaitEvents("a elected");

        election.add(late);
        election.add(late);
        awaitEvents("a elected", "late elected");
        election.stop();

        assertThat(events).containsExactlyInAnyOrder("a elected", "late elected", "a revoked", "late revoked");
    }

    @Test
    void aMisspeltOrBlankRoleIsAnError() {
        LeaderElection election = started(new Recording("a"));

        assertThatThrownBy(() -> election.isLeader("biling")).hasMessageContainingAll("\"biling\"", "[billing]");
        assertThatThrownBy(() -> election.addRole(" ")).hasMessageContaining("role is blank");
    }

    private LeaderElection started(LeaderCandidate... candidates) {
        LockEngine engine = LockEngine.builder(store.peer())
                .settings(new EngineSettings(Duration.ZERO, Duration.ofSeconds(2), 10, true, Duration.ofSeconds(5)))
                .build();
        LeaderElection election = new LeaderElection(engine);
        resources.push(engine);
        resources.push(election);
        Stream.of(candidates).forEach(election::add);
        election.start();
        return election;
    }

    private LockState state() {
        return store.inspect(LeaderElection.keyOf(ROLE)).toCompletableFuture().join();
    }

    private void forceRelease() {
        store.revoke(LeaderElection.keyOf(ROLE), state().holders().get(0));
    }

    private void awaitEvents(String... expected) {
        await().untilAsserted(() -> assertThat(events).containsExactly(expected));
    }

    private class Recording implements LeaderCandidate {

        private final String name;
        private final String role;

        Recording(String name) {
            this(name, ROLE);
        }

        Recording(String name, String role) {
            this.name = name;
            this.role = role;
        }

        @Override
        public String role() {
            return role;
        }

        @Override
        public void onElected(LeaderTerm term) throws Exception {
            events.add(name + " elected");
        }

        @Override
        public void onRevoked(LeaderTerm term) {
            events.add(name + " revoked");
        }
    }

    @Test
    void aCallThatIgnoresInterruptsCanBeEndedWithTheTerm() {
        LeaderElection election = started(new Recording("a") {
            @Override
            public void onElected(LeaderTerm term) throws Exception {
                term.onEnded(() -> mayFinish.complete(true));
                super.onElected(term);
                mayFinish.join();
            }
        });
        awaitEvents("a elected");

        election.stop();

        assertThat(events).containsExactly("a elected", "a revoked");
    }
}
