package io.lockonce.idempotent.internal.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyKeyException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyHeaderTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"k\";v=1",
                "\"k\"; v=-1.5;flag",
                "\"k\";note=\"a, \\\"b\\\";c\"",
                "\"k\";t=*tok/en:1;b=?0;bytes=:aGk=:",
                "\"k\";*at.1_-=@1700000000;name=%\"caf%c3%a9\"",
                "\"k\";V=1"
            })
    void parametersAreNoPartOfAQuotedKeyOrToken(String header) {
        assertThat(KeyHeader.key(List.of(header))).isEqualTo("k");
        assertThat(KeyHeader.token(List.of(header))).isEqualTo("k");
    }

    @Test
    void aSemicolonInsideAKeyStillTellsTwoKeysApart() {
        assertThat(KeyHeader.key(List.of("\"k;v=1\";v=2"))).isEqualTo("k;v=1");
        assertThat(KeyHeader.key(List.of("order;line=1"))).isEqualTo("order;line=1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"\"k\";", "\"k\";v=", "\"k\";=1", "\"k\"x", "\"k\";v=1, \"j\"", "\"k\";v=\"open", "\"\";v=1"})
    void aMalformedHeaderIsRefused(String header) {
        assertThatThrownBy(() -> KeyHeader.key(List.of(header))).isInstanceOf(IdempotencyKeyException.class);
    }

    @Test
    void aHeaderOfAnyLengthIsReadWithoutRecursion() {
        assertThat(KeyHeader.key(List.of("\"k\"" + ";a=\"b\"".repeat(20_000)))).isEqualTo("k");
    }
}
