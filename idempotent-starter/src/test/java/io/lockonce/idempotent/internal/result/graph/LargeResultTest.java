package io.lockonce.idempotent.internal.result.graph;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.core.ResolvableType;

/** Results that are small when stored, but could take far more work to store or to build again. */
class LargeResultTest {

    private static final AtomicInteger HASHED = new AtomicInteger();

    private final GraphCodec codec = new GraphCodecs(
                    List.of(), getClass().getClassLoader(), List.of(), List.of(), 1 << 20)
            .create(ResolvableType.forClass(Object.class), getClass());

    record Twice(Object left, Object right) {}

    record Leaf() {
        @Override
        public boolean equals(Object other) {
            return other instanceof Leaf;
        }

        @Override
        public int hashCode() {
            HASHED.incrementAndGet();
            return 0;
        }
    }

    static class Account {
        List<Entry> entries = new ArrayList<>();
    }

    record Entry(Account account, Entry previous) {}

    @Test
    void aPartThatIsHeldTwiceOnEachLevelIsStoredOnce() {
        String stored = codec.write(doubling(60));
        Twice copy = (Twice) codec.read(stored);

        assertThat(stored).hasSizeLessThan(2_000);
        assertThat(copy.left() == copy.right()).isTrue();
    }

    @Test
    void theKeyOfAMapWithOneEntryIsNotHashed() {
        HASHED.set(0);
        Map<?, ?> copy = (Map<?, ?>) codec.read(codec.write(Map.of(doubling(20), "a")));

        assertThat(HASHED).hasValue(0);
        assertThat(copy.getClass()).isEqualTo(Map.of(1, 1).getClass());
    }

    @Test
    void aChainOfRecordsInACycleCostsInProportionToItsLength() {
        long forFew = bytesToReadAnAccountWith(400);

        assertThat(bytesToReadAnAccountWith(4_000)).isLessThan(20 * forFew);
    }

    @Test
    void longNumbersComeBackExactly() {
        Random random = new Random(1);
        List<BigInteger> integers = new ArrayList<>();
        for (int digits : new int[] {510, 511, 512, 513, 1_023, 1_024, 1_025, 2_048, 5_000}) {
            integers.add(BigInteger.TEN.pow(digits));
            integers.add(BigInteger.ONE.subtract(BigInteger.TEN.pow(digits)));
            integers.add(new BigInteger(digits * 10 / 3, random));
        }
        List<Number> numbers = new ArrayList<>(integers);
        for (int scale : new int[] {0, 2, -2, 512, 515, 6_000, 999_999_999, -999_999_999}) {
            integers.forEach(integer -> numbers.add(new BigDecimal(integer, scale)));
        }
        numbers.add(new BigDecimal("1e999999999"));
        numbers.add(new BigDecimal(BigInteger.TEN.pow(100_000), 2));

        assertThat(codec.read(codec.write(numbers))).isEqualTo(numbers);
    }

    private long bytesToReadAnAccountWith(int entries) {
        Account account = new Account();
        for (int i = 0; i < entries; i++) {
            account.entries.add(new Entry(account, i == 0 ? null : account.entries.get(i - 1)));
        }
        String stored = codec.write(account);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        Account copy = (Account) codec.read(stored);
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;

        Entry last = copy.entries.get(entries - 1);
        assertThat(last.account() == copy && last.previous() == copy.entries.get(entries - 2))
                .isTrue();
        return allocated;
    }

    private static Object doubling(int depth) {
        Object value = new Leaf();
        for (int i = 0; i < depth; i++) {
            value = new Twice(value, value);
        }
        return value;
    }
}
