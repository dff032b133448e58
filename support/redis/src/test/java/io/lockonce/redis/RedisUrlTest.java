package io.lockonce.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedisUrlTest {

    @ParameterizedTest
    @CsvSource({
        "redis://cache,                      cache,   6379, ,    ,      0, false",
        "REDISS://my_cache:6380/,            my_cache, 6380, ,    ,      0, true",
        "redis://:p@ss@cache/2,              cache,   6379, ,    p@ss,  2, false",
        "redis://secret@cache,               cache,   6379, ,    secret, 0, false",
        "redis://app:a%2Fb+:@[::1]:7000/11,  ::1,     7000, app, a/b+:, 11, false"
    })
    void readsEachPart(String url, String host, int port, String user, String password, int database, boolean tls) {
        RedisUrl parsed = RedisUrl.parse(url);
        assertThat(parsed.server().getHostName()).isEqualTo(host);
        assertThat(parsed.server().getPort()).isEqualTo(port);
        assertThat(parsed.server().getUsername()).isEqualTo(user);
        assertThat(parsed.server().getPassword().map(String::new).orElse(null)).isEqualTo(password);
        assertThat(parsed.server().getDatabase()).isEqualTo(database);
        assertThat(parsed.tls()).isEqualTo(tls);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cache:6379", "http://:hunter2@cache", "redis://:hunter2%@cache", "redis://cache/x"})
    void refusesOtherFormsWithoutEchoingThePassword(String url) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RedisUrl.parse(url))
                .withMessageContaining("redis[s]://")
                .withMessageNotContaining("hunter2");
    }
}
