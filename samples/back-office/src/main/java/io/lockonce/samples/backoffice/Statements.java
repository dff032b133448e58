package io.lockonce.samples.backoffice;

import org.springframework.cache.annotation.Cacheable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

@Service
class Statements {

    private final JdbcClient database;

    Statements(JdbcClient database) {
        this.database = database;
    }

    /** With {@code lockonce.lock.cache.enabled}, only one caller on any instance builds a missing statement. */
    @Cacheable(cacheNames = "statements", sync = true)
    public String of(long account) {
        database.sql("INSERT INTO statement_run (account_id) VALUES (?)")
                .param(account)
                .update();
        return database.sql("SELECT 'Account ' || id || ': ' || cents || ' cents' FROM account WHERE id = ?")
                .param(account)
                .query(String.class)
                .single();
    }
}
