package io.lockonce.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import org.awaitility.Awaitility;
import org.h2.jdbcx.JdbcConnectionPool;
import org.junit.jupiter.api.Test;

class KeptConnectionsTest {
    @Test
    void aFailedConnectionIsReplacedWithoutHoldingUpTheOthers() throws Exception {
        JdbcConnectionPool pool = JdbcConnectionPool.create("jdbc:h2:mem:kept", "", "");
        pool.setMaxConnections(2);
        KeptConnections kept = new KeptConnections(pool, 2);
        Connection first = kept.take();
        Awaitility.await().until(() -> pool.getActiveConnections() == 2);
        Connection second = kept.take();
        kept.giveBack(second, false);

        pool.setMaxConnections(1);
        kept.giveBack(first, true);
        assertThat(kept.take()).isSameAs(second);

        pool.setMaxConnections(2);
        Awaitility.await().until(() -> pool.getActiveConnections() == 2);
        kept.close();
        pool.dispose();
    }
}
