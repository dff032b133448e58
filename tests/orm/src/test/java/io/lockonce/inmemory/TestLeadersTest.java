package io.lockonce.inmemory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.leader.LeaderCandidate;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.leader.LeaderTerm;
import io.lockonce.test.spring.InMemoryLockonce;
import io.lockonce.test.spring.TestLeaders;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(
        classes = {Bank.class, TestLeadersTest.Poller.class},
        properties = "lockonce.lock.backend=zookeeper")
@InMemoryLockonce
class TestLeadersTest {

    @Autowired
    Poller poller;

    @Autowired
    TestLeaders leaders;

    @Autowired
    LeaderElection election;

    static class Poller implements LeaderCandidate {

        volatile boolean polling;

        @Override
        public String role() {
            return "poller";
        }

        @Override
        public void onElected(LeaderTerm term) throws InterruptedException {
            Thread.sleep(50);
            polling = true;
        }

        @Override
        public void onRevoked(LeaderTerm term) throws InterruptedException {
            Thread.sleep(50);
            polling = false;
        }
    }

    /** Each repetition ends revoked, so the next shows that the application has been elected again. */
    @RepeatedTest(2)
    void aTestRevokesAndElectsAndEachCallWaitsForTheCallbacks() {
        assertThat(election.isLeader("poller")).isTrue();
        LeaderTerm first = leaders.elect("poller");
        assertThat(poller.polling).isTrue();

        leaders.revoke("poller");
        assertThat(poller.polling).isFalse();
        assertThat(first.isHeld()).isFalse();
        assertThat(election.isLeader("poller")).isFalse();

        assertThat(leaders.elect("poller").fencingToken()).isGreaterThan(first.fencingToken());
        assertThat(poller.polling).isTrue();
        leaders.revoke("poller");
    }

    @Test
    void anUnknownRoleIsAnError() {
        assertThatThrownBy(() -> leaders.revoke("poler")).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> leaders.elect("poler")).isInstanceOf(IllegalArgumentException.class);
    }
}
