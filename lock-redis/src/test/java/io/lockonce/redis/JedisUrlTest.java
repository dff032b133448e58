package io.lockonce.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.test.server.RedisServer;
import org.junit.jupiter.api.Test;

/** A URL goes to Lettuce wherever that is present, as it is here, so this asks for Jedis directly. */
class JedisUrlTest {

    @Test
    void theConnectionHasThePasswordAndTheDatabaseOfTheUrl() {
        try (RedisServer server = RedisServer.start("--requirepass", "secret")) {
            RedisUrl url = RedisUrl.parse("redis://:secret@" + server.address() + "/3");
            ServerConnection connection = JedisConnector.to(url).toServer(url.address());
            try {
                assertThat(connection.call("CLIENT", "INFO").join().toString()).contains(" db=3 ");
            } finally {
                connection.close();
            }
        }
    }
}
