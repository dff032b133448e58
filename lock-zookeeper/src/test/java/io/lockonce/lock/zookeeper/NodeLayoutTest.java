package io.lockonce.lock.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.spi.Claim;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.zookeeper.common.PathUtils;
import org.junit.jupiter.api.Test;

class NodeLayoutTest {

    private final NodeLayout layout = new NodeLayout("", "lockonce");

    @Test
    void keysAreEncodedAsDocumented() {
        assertThat(name("order:42_a-b.c")).isEqualTo("order:42_a-b.c");
        assertThat(name("a/b %~é")).isEqualTo("a%2Fb%20%25%7E%C3%A9");
        assertThat(name("..")).isEqualTo("%2E.");
        assertThat(name("x".repeat(128))).isEqualTo("x".repeat(128));
        assertThat(name("x".repeat(129)))
                .isEqualTo("x".repeat(63) + "~0ec9eb33e74510bcdd1f2ea55206e82f21649c5c2becbf2b433eb475b34c01bd");
    }

    @Test
    void everyCharacterGivesALegalNameOfItsOwn() {
        Set<String> names = new HashSet<>();
        IntStream.rangeClosed(0, 0x1FFFF)
                .filter(c -> Character.getType(c) != Character.SURROGATE)
                .forEach(c -> {
                    String name = name(Character.toString(c));
                    PathUtils.validatePath("/" + name);
                    assertThat(name).doesNotContain("/");
                    assertThat(names.add(name)).isTrue();
                });
    }

    @Test
    void aKeyThatSpellsTheShortNameOfALongKeyIsAnotherKey() {
        String shortened = name("x".repeat(1024));
        assertThat(name(shortened)).isNotEqualTo(shortened);
    }

    @Test
    void entriesAreOrderedByNumberAlone() {
        assertThat(QueueEntry.inOrder(List.of("x_a_-2147483648", "x_b_0000000010", "w_c_0000000009", "other")))
                .extracting(QueueEntry::owner)
                .containsExactly("other", "c", "b", "a");
    }

    @Test
    void aModeIsExclusiveUnlessItStatesAValidLimit() {
        assertThat(List.of(
                        "s3", "s2147483647", "x", "s", "s0", "s03", "s-2", "s3a", "r3", "s4294967299", "s99999999999"))
                .extracting(mode -> QueueEntry.parse(mode + "_owner_0000000000").limit())
                .containsExactly(3, Integer.MAX_VALUE, 1, 1, 1, 1, 1, 1, 1, 1, 1);
    }

    private String name(String key) {
        return layout.queue(key).substring("/lockonce/locks/".length());
    }

    @Test
    void aNameIsParsedAsItsDocumentedFormSays() {
        Pattern form = Pattern.compile("(?:s([1-9][0-9]{0,9})|[^_]+)_(.+)_(-?[0-9]{9,10})");
        List<String> pieces = List.of("", "s", "x", "_", "_", "-", "0", "5", "a.1", "000000012", "2147483648");
        Random random = new Random(1);
        int wellFormed = 0;
        for (int i = 0; i < 200_000; i++) {
            String name = random.ints(random.nextInt(9), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());
            Matcher parts = form.matcher(name);
            QueueEntry expected = new QueueEntry(name, name, -1, 1);
            if (parts.matches()) {
                wellFormed++;
                long limit = parts.group(1) == null ? 1 : Long.parseLong(parts.group(1));
                long sequence = parts.group(3).startsWith("-") ? Integer.MAX_VALUE : Long.parseLong(parts.group(3));
                expected = new QueueEntry(name, parts.group(2), sequence, limit > Claim.READER ? 1 : (int) limit);
            }
            assertThat(QueueEntry.parse(name)).isEqualTo(expected);
        }
        assertThat(wellFormed).isGreaterThan(100);
    }
}
