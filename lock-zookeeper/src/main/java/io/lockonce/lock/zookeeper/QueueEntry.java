package io.lockonce.lock.zookeeper;

import io.lockonce.internal.Limits;
import io.lockonce.lock.spi.Claim;
import java.util.Comparator;
import java.util.List;

/**
 * The name of a child in a key's queue: {@code mode_owner_sequence}. The mode is {@code x}, or {@code s} and a limit.
 * Any other counts as exclusive, so that a mode which this version does not know is never overtaken.
 */
record QueueEntry(String name, String owner, long sequence, int limit) {

    /** The sequence number for a child whose name has another form. It comes before all others. */
    private static final long FOREIGN = -1;

    private static final long OVERFLOWED = Integer.MAX_VALUE;

    /** Returns the name to which ZooKeeper appends the sequence number. */
    static String namePrefix(Claim claim) {
        return (claim.shares() ? "s" + claim.limit() : "x") + "_" + claim.owner() + "_";
    }

    /** It uses no regular expression, since each waiter parses its whole queue. */
    static QueueEntry parse(String name) {
        int modeEnd = name.indexOf('_');
        int ownerEnd = name.lastIndexOf('_');
        boolean negative = name.startsWith("-", ownerEnd + 1);
        int digitsStart = ownerEnd + (negative ? 2 : 1);
        long sequence = name.length() - digitsStart < 9 ? -1 : number(name, digitsStart, name.length());
        if (modeEnd < 1 || ownerEnd < modeEnd + 2 || sequence < 0) {
            return new QueueEntry(name, name, FOREIGN, Claim.EXCLUSIVE);
        }
        long limit = name.charAt(0) == 's' && name.charAt(1) != '0' ? number(name, 1, modeEnd) : -1;
        return new QueueEntry(
                name,
                name.substring(modeEnd + 1, ownerEnd),
                negative ? OVERFLOWED : sequence,
                limit < 1 || limit > Claim.READER ? Claim.EXCLUSIVE : (int) limit);
    }

    /** Reads up to ten digits, or returns -1 for any other text. */
    private static long number(String text, int start, int end) {
        long number = 0;
        for (int i = start; i < end; i++) {
            int digit = text.charAt(i) - '0';
            if (digit < 0 || digit > 9 || i - start == 10) {
                return -1;
            }
            number = number * 10 + digit;
        }
        return number;
    }

    /** Returns the children in the order in which they get the lock. */
    static List<QueueEntry> inOrder(List<String> names) {
        return names.stream()
                .map(QueueEntry::parse)
                .sorted(Comparator.comparingLong(QueueEntry::sequence))
                .toList();
    }

    /**
     * Returns how many of a queue's entries, counted from the first, hold the lock. That depends only on those ahead of
     * each, and new ones join at the back, so an entry that holds goes on holding.
     */
    static int holders(List<QueueEntry> inOrder) {
        return Limits.fitting(
                inOrder.stream().filter(entry -> !entry.isOverflowed()).mapToInt(QueueEntry::limit));
    }

    /** Returns how many times the lock must change hands for the waiters ahead of the claim to have had it. */
    static int turnsAheadOf(Claim claim, List<QueueEntry> inOrder) {
        List<QueueEntry> waiters = inOrder.subList(holders(inOrder), inOrder.size());
        int place = waiters.stream().map(QueueEntry::owner).toList().indexOf(claim.owner());
        return (int) Limits.turns(waiters.stream().limit(Math.max(0, place)).mapToInt(QueueEntry::limit));
    }

    /** Tells whether a claim that joined the queue now would hold the lock. */
    static boolean haveRoomFor(List<QueueEntry> inOrder, Claim claim) {
        return Limits.haveRoomFor(inOrder.stream().mapToInt(QueueEntry::limit), claim.limit());
    }

    /**
     * Returns the nearest entries ahead that keep this one out for as long as they all stay. For a permit near the
     * front it returns none, since it is then cheaper to watch the whole queue.
     */
    List<QueueEntry> blockersAmong(List<QueueEntry> ahead) {
        return ahead.stream()
                .filter(other -> limit == Claim.EXCLUSIVE || other.limit == Claim.EXCLUSIVE)
                .reduce((farther, nearer) -> nearer)
                .map(List::of)
                .orElseGet(
                        () -> ahead.size() / 2 < limit ? List.of() : ahead.subList(ahead.size() - limit, ahead.size()));
    }

    /**
     * Tells whether the parent's 32-bit counter had run out. From then on it gives negative and repeated numbers, which
     * order nothing, so such an entry never holds the lock. The counter starts again with the next parent.
     */
    boolean isOverflowed() {
        return sequence >= OVERFLOWED;
    }
}
