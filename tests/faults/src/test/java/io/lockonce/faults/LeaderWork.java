package io.lockonce.faults;

import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.lock.leader.LeaderCandidate;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.leader.LeaderTerm;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

/** A worker's two candidates for one role. One only writes down its terms. The other writes to the database in them. */
final class LeaderWork {

    private static final String ROLE = "leader";

    private LeaderWork() {}

    static LeaderElection election(LockTemplate locks, Journal journal, ApplicationContext context, long seed) {
        LeaderElection election = new LeaderElection(locks);
        election.add(new Witness(journal));
        election.add(new Writer(
                journal,
                context.getBean(JdbcClient.class),
                context.getBean(TransactionTemplate.class),
                Fence.using(context.getBean(DataSource.class), SchemaMode.NEVER),
                new Random(seed)));
        return election;
    }

    private record Witness(Journal journal) implements LeaderCandidate {

        @Override
        public String role() {
            return ROLE;
        }

        @Override
        public void onElected(LeaderTerm term) {
            long now = System.nanoTime();
            if (term.isActive()) {
                journal.write("elected", term.fencingToken(), now);
            }
        }

        @Override
        public void onRevoked(LeaderTerm term) {
            journal.write("revoked", term.fencingToken(), System.nanoTime());
        }
    }

    /** It looks at its term before a pause and writes after it, so a leader that is frozen then meets the fence. */
    private record Writer(
            Journal journal, JdbcClient database, TransactionTemplate transactions, Fence fence, Random random)
            implements LeaderCandidate {

        @Override
        public String role() {
            return ROLE;
        }

        @Override
        public void onElected(LeaderTerm term) {
            long until = System.nanoTime()
                    + random.nextLong(Backend.LEASE.multipliedBy(4).toNanos());
            while (term.isActive() && System.nanoTime() < until) {
                // On a thread that the end of the term does not interrupt.
                CompletableFuture.runAsync(
                                () -> {
                                    LockSupport.parkNanos(100_000_000);
                                    write(term);
                                },
                                step -> new Thread(step).start())
                        .join();
            }
            term.resign();
        }

        private void write(LeaderTerm term) {
            try {
                transactions.executeWithoutResult(transaction -> {
                    fence.check(term);
                    database.sql("INSERT INTO leader_write (token) VALUES (?)")
                            .param(term.fencingToken())
                            .update();
                });
            } catch (LockLostException stale) {
                journal.write("leader-fenced");
            } catch (RuntimeException e) {
                Workload.report(e, journal);
            }
        }
    }
}
