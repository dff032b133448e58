package io.lockonce.samples.backoffice;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.lock.spring.DistributedLock;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Accounts {

    private final JdbcClient database;
    private final Fence fence;

    Accounts(JdbcClient database, Fence fence) {
        this.database = database;
        this.fence = fence;
    }

    /** Locks both accounts in one request, so transfers in opposite directions cannot deadlock. */
    @DistributedLock(name = "account", key = "{#from, #to}")
    @Transactional
    public void transfer(long from, long to, long cents) {
        // If this JVM was paused past its lease and a later holder has written, this check throws.
        fence.check(LockHandle.current());
        if (cents <= 0 || balance(from) < cents) {
            throw new IllegalArgumentException("Account " + from + " cannot pay " + cents + " cents.");
        }
        setBalance(from, balance(from) - cents);
        setBalance(to, balance(to) + cents);
    }

    public long balance(long account) {
        return database.sql("SELECT cents FROM account WHERE id = ?")
                .param(account)
                .query(Long.class)
                .single();
    }

    private void setBalance(long account, long cents) {
        database.sql("UPDATE account SET cents = ? WHERE id = ?")
                .params(cents, account)
                .update();
    }
}
