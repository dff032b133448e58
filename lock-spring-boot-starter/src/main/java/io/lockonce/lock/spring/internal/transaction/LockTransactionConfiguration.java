package io.lockonce.lock.spring.internal.transaction;

import io.lockonce.lock.internal.ownership.HeldLocks;
import io.lockonce.lock.spring.internal.boot.LockEngineConfiguration;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.orm.SecondLevelCaches;
import io.lockonce.support.transaction.TransactionTracker;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Follows the application's transactions, and makes a thread that holds a lock bypass shared ORM caches. */
@Configuration(proxyBeanMethods = false)
final class LockTransactionConfiguration {

    @Bean
    static SecondLevelCaches lockonceSecondLevelCaches(BeanFactory beans) {
        return new SecondLevelCaches(HeldLocks::any, beans.getBean(LockEngineConfiguration.USAGE, StarterUsage.class));
    }

    @Bean
    static TransactionTracker.Installer lockonceLockTransactionTracker() {
        return new TransactionTracker.Installer(new CommitListener());
    }
}
