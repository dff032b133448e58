package io.lockonce.samples.backoffice;

import io.lockonce.lock.spring.DistributedLock;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;

@Service
class Audit {

    private final JdbcClient database;

    Audit(JdbcClient database) {
        this.database = database;
    }

    /** Every instance starts this job, and one runs it. The lock is kept for those whose clocks are behind. */
    @Scheduled(cron = "${audit.cron}")
    @DistributedLock(name = "audit", minHold = "30s", maxHold = "10m")
    public void recordTotal() {
        database.sql("INSERT INTO audit (cents) SELECT SUM(cents) FROM account").update();
    }
}
