package io.lockonce.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.h2.jdbcx.JdbcConnectionPool;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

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

    @Test
    void anOldConnectionIsExchangedForOneToThePoolsNewAddress() throws Exception {
        DriverManagerDataSource pool = new DriverManagerDataSource("jdbc:h2:mem:before");
        KeptConnections kept = new KeptConnections(pool, 1, Duration.ZERO);
        Connection first = kept.take();
        pool.setUrl("jdbc:h2:mem:after");

        kept.giveBack(first, false);

        Awaitility.await().until(first::isClosed);
        try (Connection next = kept.take()) {
            assertThat(next.getMetaData().getURL()).isEqualTo("jdbc:h2:mem:after");
        }
        kept.close();
    }
}
