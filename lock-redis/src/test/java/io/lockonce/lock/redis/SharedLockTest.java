package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the scripts keep in Redis for readers and permits. */
class SharedLockTest extends ContractFixture {

    private static final KeyLayout LAYOUT = new KeyLayout("lockonce");
    private static final Duration BRIEF = Duration.ofMillis(100);

    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    private final String lock = LAYOUT.lock(key);
    private final String queue = LAYOUT.queue(key);
    private final Queue<String> wakeUps = new ConcurrentLinkedQueue<>();
    private LockBackend backend;

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedisLockBackend.connectingTo("redis://" + SERVER.address(), "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return SERVER.call("KEYS *" + key);
    }

    @BeforeEach
    void connect() {
        eventually().until(() -> SERVER.call("PUBSUB CHANNELS").isEmpty());
        backend = closeLater(newBackend(port -> port, LONG_LEASE));
        answer(backend.start(new BackendListener() {
            @Override
            public void wake(String key) {
                wakeUps.add(key);
            }

            @Override
            public void lost(Claim claim, String reason) {}
        }));
        eventually().until(() -> SERVER.call("PUBSUB CHANNELS").size() == 1);
    }

    @Test
    void sharersAndTheirWaitersHaveTheDocumentedLayout() {
        long readerToken = enter(new Claim(key, "a", LONG_LEASE).withLimit(Claim.READER));
        long permitToken = enter(new Claim(key, "b", Duration.ofHours(1)).withLimit(3));
        Claim writer = waiting(Claim.EXCLUSIVE);
        Claim late = waiting(5);

        assertThat(SERVER.call("ZRANGE " + lock + " 0 -1")).containsExactly("t b", "t a", "n b", "a", "b");
        assertThat(List.of(score("t a"), score("t b"), score("n b"))).containsExactly(-readerToken, -permitToken, -3L);
        assertThat(score("b")).isBetween(permitToken + 3_600_000_000L, permitToken + 3_601_000_000L);
        assertThat(millisLeft()).isBetween(3_000_000L, 3_600_001L);
        assertThat(entryOf(writer)).matches("\\d+ \\d+ lockonce:wake:\\S+");
        assertThat(entryOf(late)).matches("\\d+ \\d+ lockonce:wake:\\S+ 5");
        assertThat(SERVER.call("ZRANGE " + LAYOUT.order(key) + " 0 -1")).containsExactly(writer.owner(), late.owner());
    }

    @Test
    void aReleaseWakesAJvmOnceAndOnlyIfOneOfItsWaitersFits() {
        Claim first = reader(LONG_LEASE);
        Claim second = reader(LONG_LEASE);
        enter(first);
        enter(second);
        Claim writer = waiting(Claim.EXCLUSIVE);
        List<Claim> readers = List.of(waiting(Claim.READER), waiting(Claim.READER));

        assertThat(wakeUpsFromReleasing(first)).isZero();
        assertThat(wakeUpsFromReleasing(second)).isOne();
        assertThat(SERVER.call("GET " + lock)).containsExactly("0 " + writer.owner());
        enter(writer);
        assertThat(wakeUpsFromReleasing(writer)).isOne();

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Taken.class);
        readers.forEach(this::enter);
        readers.forEach(reader -> answer(backend.release(reader)));
        assertThat(entriesInStore()).isEmpty();
    }

    @Test
    void aWriterThatGivesUpWakesTheReadersBehindIt() {
        enter(reader(LONG_LEASE));
        Claim writer = waiting(Claim.EXCLUSIVE);
        Claim late = waiting(Claim.READER);

        assertThat(wakeUpsFromReleasing(writer)).isOne();
        enter(late);
    }

    @Test
    void aReaderThatAsksAgainReadsNoMoreOfTheQueueThanTheWriterAheadUntilThatLapses() {
        enter(reader(LONG_LEASE));
        Claim writer = waiting(Claim.EXCLUSIVE);
        Claim late = waiting(Claim.READER);

        SERVER.call("CONFIG RESETSTAT");
        assertThat(answer(backend.acquire(late, true))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(SERVER.call("INFO commandstats").get(0))
                .contains("cmdstat_hget:")
                .doesNotContain("hgetall");

        SERVER.call("HSET " + queue + " " + writer.owner() + " '1 2 gone'");
        enter(late);
        assertThat(entriesInStore()).containsExactly(lock);
    }

    @ParameterizedTest
    @ValueSource(ints = {Claim.EXCLUSIVE, 5})
    void aTurnCostsTheSameHoweverLongTheQueueIs(int limit) {
        assertThat(commandsOfATurn(limit, 400)).isEqualTo(commandsOfATurn(limit, 20));
    }

    @Test
    void tenTimesTheReadersBehindAWriterCostTenTimesAsMuch() {
        assertThat(commandsForReaders(1_280)).isLessThan(11 * commandsForReaders(128));
    }

    @Test
    void readersAheadCountAgainstAPermitBehindThem() {
        Claim writer = claim(LONG_LEASE);
        enter(writer);
        List<Claim> readers = List.of(waiting(Claim.READER), waiting(Claim.READER));
        Claim permit = waiting(2);
        answer(backend.release(writer));

        assertThat(answer(backend.acquire(permit, true))).isInstanceOf(AcquireOutcome.Taken.class);
        readers.forEach(this::enter);
        assertThat(wakeUpsFromReleasing(readers.get(0))).isOne();
        enter(permit);
    }

    /** The last release keeps its waiters in the hash alone. */
    @Test
    void aWaiterThatIsMissingFromTheOrderKeepsItsPlace() {
        Claim holder = claim(LONG_LEASE);
        enter(holder);
        Claim first = waiting(Claim.EXCLUSIVE);
        waiting(Claim.EXCLUSIVE);
        SERVER.call("ZREM " + LAYOUT.order(key) + " " + first.owner());

        answer(backend.release(holder));

        assertThat(SERVER.call("GET " + lock)).containsExactly("0 " + first.owner());
    }

    @Test
    void aWaiterOfTheLastReleaseIsFoundThoughTheOrderHasAnotherInItsPlace() {
        Claim holder = claim(LONG_LEASE);
        enter(holder);
        Claim gone = waiting(Claim.EXCLUSIVE);
        Claim next = waiting(Claim.EXCLUSIVE);
        SERVER.call("HDEL " + queue + " " + gone.owner());
        SERVER.call("ZREM " + LAYOUT.order(key) + " " + next.owner());

        answer(backend.release(holder));

        assertThat(SERVER.call("GET " + lock)).containsExactly("0 " + next.owner());
    }

    @Test
    void aReaderThatLeavesWakesAPermitBehindAReaderThatHasYetToEnter() {
        Claim writer = claim(LONG_LEASE);
        enter(writer);
        List<Claim> readers = crowd(Claim.READER, 3);
        waiting(3);
        assertThat(wakeUpsFromReleasing(writer)).isOne();
        readers.subList(0, 2).forEach(this::enter);

        assertThat(wakeUpsFromReleasing(readers.get(0))).isOne();
    }

    @Test
    void pagesOfDeadWaitersArePassedOver() {
        Claim holder = claim(LONG_LEASE);
        enter(holder);
        List<Claim> waiters = crowd(Claim.EXCLUSIVE, 20);
        waiters.subList(0, 19).forEach(dead -> SERVER.call("HSET " + queue + " " + dead.owner() + " '1 2 gone'"));

        answer(backend.release(holder));

        assertThat(SERVER.call("GET " + lock))
                .containsExactly("0 " + waiters.get(19).owner());
        assertThat(entriesInStore()).containsExactly(lock);
    }

    @Test
    void aLapsedShareIsNeverRenewedAndItsPermitComesBack() {
        Claim living = claim(LONG_LEASE).withLimit(2);
        Claim dead = claim(BRIEF).withLimit(2);
        enter(living);
        enter(dead);
        awaitState(1, 0);

        assertThat(answer(backend.renew(List.of(dead, living))))
                .hasExactlyElementsOfTypes(Renewal.Gone.class, Renewal.Extended.class);
        enter(reader(LONG_LEASE));
        assertThat(SERVER.call("ZRANGE " + lock + " 0 -1")).noneMatch(member -> member.contains(dead.owner()));
    }

    @Test
    void theKeyGoesWithADeadSharerThoughOneWithALongerLeaseHasLeft() {
        Claim living = reader(LONG_LEASE);
        enter(living);
        enter(claim(BRIEF).withLimit(2));
        answer(backend.release(living));

        eventually().until(() -> entriesInStore().isEmpty());
    }

    @Test
    void aSharedAcquireThatArrivesAfterItsCancelLeavesNothing() {
        Claim cancelled = reader(LONG_LEASE);
        answer(backend.cancel(cancelled));
        assertThat(answer(backend.acquire(cancelled, true))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(entriesInStore()).isEmpty();

        enter(reader(LONG_LEASE));
        assertThat(answer(backend.acquire(cancelled, true))).isInstanceOf(AcquireOutcome.Taken.class);
        awaitState(1, 0);
    }

    @Test
    void aSharerRenewsAndLeavesWhileRedisIsOutOfMemory() {
        Claim holder = reader(LONG_LEASE);
        enter(holder);
        closeLater(() -> SERVER.call("CONFIG SET maxmemory 0"));
        SERVER.call("CONFIG SET maxmemory 1");

        assertThatThrownBy(() -> enter(reader(LONG_LEASE)))
                .hasCauseInstanceOf(LockBackendException.class)
                .hasMessageContaining("OOM");
        assertThat(answer(backend.renew(List.of(holder.withLease(Duration.ofHours(1))))))
                .hasExactlyElementsOfTypes(Renewal.Extended.class);
        assertThat(millisLeft()).isGreaterThan(LONG_LEASE.toMillis());
        answer(backend.cancel(holder));
        assertThat(entriesInStore()).isEmpty();
    }

    @Test
    void aKeyOfAnotherTypeIsNeverTakenOrRenewed() {
        SERVER.call("HSET " + lock + " some thing");
        for (Claim claim : List.of(claim(LONG_LEASE), reader(LONG_LEASE))) {
            assertThatThrownBy(() -> enter(claim)).hasMessageContaining("WRONGTYPE");
            assertThat(answer(backend.renew(List.of(claim)))).hasExactlyElementsOfTypes(Renewal.Gone.class);
        }
    }

    @Test
    void aRenewalSetsAnExclusiveLeaseToWhatItAsksFor() {
        Claim holder = claim(Duration.ofDays(365));
        enter(holder);
        assertThat(millisLeft()).isGreaterThan(Duration.ofDays(364).toMillis());

        assertThat(answer(backend.renew(List.of(holder.withLease(Duration.ofMillis(1))))))
                .hasExactlyElementsOfTypes(Renewal.Extended.class);
        eventually().until(() -> entriesInStore().isEmpty());
    }

    /** A holder leaves, the last waiter asks in vain, and the first one enters. */
    private long commandsOfATurn(int limit, int length) {
        List<Claim> holders = Stream.generate(() -> claim(LONG_LEASE).withLimit(limit))
                .limit(limit)
                .toList();
        holders.forEach(this::enter);
        List<Claim> waiters = crowd(limit, length);
        long commands = commandsOf(() -> {
            answer(backend.release(holders.get(0)));
            assertThat(answer(backend.acquire(waiters.get(length - 1), true))).isInstanceOf(AcquireOutcome.Taken.class);
            enter(waiters.get(0));
        });
        SERVER.call("DEL " + lock + " " + queue + " " + LAYOUT.order(key));
        return commands;
    }

    /** The last in line comes first, and each leaves at once, so that the others are still ahead of it. */
    private long commandsForReaders(int count) {
        Claim writer = claim(LONG_LEASE);
        enter(writer);
        List<Claim> readers = new ArrayList<>(crowd(Claim.READER, count));
        Collections.reverse(readers);
        return commandsOf(() -> {
            answer(backend.release(writer));
            readers.forEach(reader -> {
                enter(reader);
                answer(backend.release(reader));
            });
        });
    }

    /** These do not ask again, so a digit is put before their expiries. */
    private List<Claim> crowd(int limit, int count) {
        List<Claim> waiters = Stream.generate(() -> waiting(limit)).limit(count).toList();
        SERVER.call("EVAL \"for _, owner in ipairs(redis.call('HKEYS', KEYS[1])) do redis.call('HSET', KEYS[1], owner,"
                + " (string.gsub(redis.call('HGET', KEYS[1], owner), ' ', ' 1', 1))) end"
                + " redis.call('PERSIST', KEYS[1]) redis.call('PERSIST', KEYS[2])\" 2 " + queue + " "
                + LAYOUT.order(key));
        return waiters;
    }

    /** Counts the commands on hashes and sorted sets, which only the lock's own scripts use. None may read them all. */
    private static long commandsOf(Runnable calls) {
        SERVER.call("CONFIG RESETSTAT");
        calls.run();
        String statistics = SERVER.call("INFO commandstats").get(0);
        assertThat(statistics).doesNotContain("hgetall");
        return Pattern.compile("cmdstat_[hz]\\w+:calls=(\\d+)")
                .matcher(statistics)
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .sum();
    }

    /** Messages arrive in order, so a marker sent after the release shows that all of its wake-ups have come. */
    private long wakeUpsFromReleasing(Claim claim) {
        wakeUps.clear();
        answer(backend.release(claim));
        SERVER.call("PUBLISH " + SERVER.call("PUBSUB CHANNELS").get(0) + " " + LAYOUT.lock("marker"));
        eventually().until(() -> wakeUps.contains("marker"));
        return wakeUps.stream().filter(key::equals).count();
    }

    private Claim reader(Duration lease) {
        return claim(lease).withLimit(Claim.READER);
    }

    private long enter(Claim claim) {
        AcquireOutcome outcome = answer(backend.acquire(claim, true));
        assertThat(outcome).isInstanceOf(AcquireOutcome.Granted.class);
        return ((AcquireOutcome.Granted) outcome).token();
    }

    private Claim waiting(int limit) {
        Claim claim = claim(LONG_LEASE).withLimit(limit);
        assertThat(answer(backend.acquire(claim, true))).isInstanceOf(AcquireOutcome.Taken.class);
        return claim;
    }

    private long score(String member) {
        return (long) Double.parseDouble(
                SERVER.call("ZSCORE " + lock + " '" + member + "'").get(0));
    }

    private long millisLeft() {
        return Long.parseLong(SERVER.call("PTTL " + lock).get(0));
    }

    private String entryOf(Claim waiter) {
        return SERVER.call("HGET " + queue + " " + waiter.owner()).get(0);
    }
}
