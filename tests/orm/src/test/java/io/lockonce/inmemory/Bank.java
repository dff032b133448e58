package io.lockonce.inmemory;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.LockAutoConfiguration;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

/** An application whose Redis and ZooKeeper are missing. */
@Configuration(proxyBeanMethods = false)
@ImportAutoConfiguration({AopAutoConfiguration.class, LockAutoConfiguration.class, IdempotencyAutoConfiguration.class})
@Import(Bank.Teller.class)
class Bank {

    @Bean
    DataSource dataSource() {
        return new EmbeddedDatabaseBuilder()
                .setType(EmbeddedDatabaseType.H2)
                .generateUniqueName(true)
                .build();
    }

    @Bean
    DataSourceTransactionManager transactionManager(DataSource dataSource) {
        return new DataSourceTransactionManager(dataSource);
    }

    static class Teller {

        @DistributedLock(key = "'account'")
        public void onDefault(Runnable work) {
            work.run();
        }

        @DistributedLock(key = "'account'", backend = "redis")
        public void onRedis(Runnable work) {
            work.run();
        }

        @DistributedLock(key = "'account'", backend = "zookeeper")
        public void onZooKeeper(Runnable work) {
            work.run();
        }

        @Idempotent(name = "pay", key = "#order")
        public String pay(String order) {
            return UUID.randomUUID().toString();
        }
    }
}
