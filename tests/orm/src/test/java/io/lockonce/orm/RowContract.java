package io.lockonce.orm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;

/** States and versions on rows that JPA or MyBatis-Plus also has in hand. */
abstract class RowContract {
    private static final AtomicLong IDS = new AtomicLong();

    private final App app;
    private final Rows rows;
    private final long id = IDS.incrementAndGet();

    RowContract(App app) {
        this.app = app;
        rows = app.bean(Rows.class);
        app.jdbc.update("INSERT INTO parcel (id, status, note) VALUES (?, 'NEW', '-')", id);
        app.jdbc.update("INSERT INTO account (id, balance, version) VALUES (?, 0, 4)", id);
    }

    private String parcel(long which) {
        return app.jdbc.queryForObject(
                "SELECT CONCAT(status, ' ', note) FROM parcel WHERE id = ?", String.class, which);
    }

    private String account() {
        return app.jdbc.queryForObject(
                "SELECT CONCAT(balance, ' v', version) FROM account WHERE id = ?", String.class, id);
    }

    @Test
    void anEntityThatWasLoadedBeforeDoesNotWriteTheOldStateBack() {
        app.readCommitted.executeWithoutResult(transaction -> {
            Parcel parcel = app.entities.find(Parcel.class, id);
            app.elsewhere("UPDATE parcel SET status = 'PACKED' WHERE id = ?", id);
            rows.move(id, "SENT", () -> {
                parcel.note = "was " + parcel.status;
                app.entities.flush();
            });
            parcel.note += ", is " + parcel.status;
        });

        assertThat(parcel(id)).isEqualTo("SENT was PACKED, is SENT");
    }

    @Test
    void aStaleEntityWithUnsavedChangesCannotMakeAnEventApplyTwice() {
        AtomicInteger runs = new AtomicInteger();

        assertThatThrownBy(() -> app.readCommitted.executeWithoutResult(transaction -> {
                    app.entities.find(Parcel.class, id).note = "unsaved";
                    app.elsewhere("UPDATE parcel SET status = 'PACKED' WHERE id = ?", id);
                    rows.move(id, "PACKED", runs::incrementAndGet);
                }))
                .hasMessageContaining("changed by someone else");

        assertThat(runs).hasValue(0);
        assertThat(parcel(id)).isEqualTo("PACKED -");
    }

    @Test
    void whatTheCallerHasNotFlushedIsJudgedAndKept() {
        app.readCommitted.executeWithoutResult(transaction -> {
            Parcel fresh = new Parcel();
            fresh.id = -id;
            fresh.note = "new";
            app.entities.persist(fresh);
            rows.move(-id, "PACKED", () -> {});
            fresh.note = "heavy";
            rows.move(-id, "SENT", () -> {});
        });

        assertThat(parcel(-id)).isEqualTo("SENT heavy");
    }

    @Test
    void jpasOwnVersionRisesByOneHoweverOftenItIsFlushed() {
        for (int flushes = 0; flushes < 3; flushes++) {
            int times = flushes;
            Account returned = rows.edit(id, 4 + times, () -> {
                Account account = app.entities.find(Account.class, id);
                for (int i = 0; i < times; i++) {
                    app.entities.flush();
                    account.balance += 10;
                }
                return account;
            });
            assertThat(returned.version).isEqualTo(5 + times);
        }

        assertThat(account()).isEqualTo("30 v7");
    }

    @Test
    void myBatisPlussOwnVersionRisesByOneAlsoInABatch() {
        SqlSessionTemplate batch = new SqlSessionTemplate(app.bean(SqlSessionFactory.class), ExecutorType.BATCH);
        int version = 4;
        for (AccountMapper mapper : List.of(app.bean(AccountMapper.class), batch.getMapper(AccountMapper.class))) {
            rows.edit(id, version++, () -> {
                Account account = mapper.selectById(id);
                account.balance += 10;
                mapper.updateById(account);
                return account;
            });
        }

        assertThat(account()).isEqualTo("20 v6");
    }

    @Test
    void aSkippedCallAlsoBringsTheCallersEntityUpToDate() {
        app.readCommitted.executeWithoutResult(transaction -> {
            Parcel parcel = app.entities.find(Parcel.class, id);
            app.elsewhere("UPDATE parcel SET status = 'PACKED' WHERE id = ?", id);
            rows.move(id, "PACKED", () -> {});
            parcel.note = "seen";
        });

        assertThat(parcel(id)).isEqualTo("PACKED seen");
    }
}
