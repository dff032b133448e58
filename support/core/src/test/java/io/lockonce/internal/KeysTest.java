package io.lockonce.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;

class KeysTest {

    @Test
    void quotedTextCannotForgeALogLine() {
        assertThat(Keys.quote("a\r\n\"b\\")).isEqualTo("\"a\\u000d\\u000a\\\"b\\\\\"");
        assertThat(Keys.quote("\u2028\u202e\ud83d")).isEqualTo("\"\\u2028\\u202e\\ud83d\"");
        assertThat(Keys.quote("订单 🔒")).isEqualTo("\"订单 🔒\"");
    }

    @Test
    void longTextIsCutBetweenCharactersAndMarked() {
        String shown = "🔒".repeat(200);

        assertThat(Keys.quote(shown)).isEqualTo('"' + shown + '"');
        assertThat(Keys.quote(shown + "a")).isEqualTo('"' + shown + "\"...");
    }

    @Test
    void aPrefixMustSuitEveryStore() {
        assertThat(Keys.requireValidPrefix("shop_1:locks.v-2")).isEqualTo("shop_1:locks.v-2");
        for (String prefix : List.of("", "a/b", "{a}", "a b", "..", "a".repeat(101))) {
            assertThatIllegalArgumentException().isThrownBy(() -> Keys.requireValidPrefix(prefix));
        }
    }
}
