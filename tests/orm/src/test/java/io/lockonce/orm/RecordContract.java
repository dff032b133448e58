package io.lockonce.orm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.orm.Shop.Orm;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataIntegrityViolationException;

/** An idempotency record commits with what an ORM writes. */
abstract class RecordContract {
    private final App app;
    private final Shop shop;
    private final String reference = UUID.randomUUID().toString().substring(0, 18);

    RecordContract(App app) {
        this.app = app;
        this.shop = app.bean(Shop.class);
    }

    @ParameterizedTest
    @CsvSource({"JPA,true", "JPA,false", "MYBATIS,true", "MYBATIS,false"})
    void duplicatesAtOnceInsertOneRowAndGetItsId(Orm orm, boolean declared) {
        List<Long> ids = App.atOnce(8, i -> buy(orm, declared, purchase -> {}).id);

        assertThat(rows()).hasSize(1);
        assertThat(ids).containsOnly(rows().get(0));
    }

    @ParameterizedTest
    @CsvSource({"JPA,true", "JPA,false", "MYBATIS,true", "MYBATIS,false"})
    void aFailureLeavesNeitherRowNorRecord(Orm orm, boolean declared) {
        assertThatThrownBy(() -> buy(orm, declared, purchase -> {
                    throw new IllegalStateException("declined");
                }))
                .hasMessage("declined");
        assertThat(rows()).isEmpty();

        Long id = buy(orm, declared, purchase -> {}).id;
        assertThat(rows()).containsExactly(id);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriteThatFailsOnlyAtTheFlushCanBeRetried(boolean declared) {
        assertThatThrownBy(() -> buy(Orm.JPA, declared, purchase -> purchase.reference = "x".repeat(21)))
                .isInstanceOf(DataIntegrityViolationException.class);
        assertThat(rows()).isEmpty();

        Long id = buy(Orm.JPA, declared, purchase -> {}).id;
        assertThat(rows()).containsExactly(id);
    }

    @ParameterizedTest
    @EnumSource
    void theCallersRollbackTakesTheRecordWithIt(Orm orm) {
        app.readCommitted.executeWithoutResult(status -> {
            buy(orm, true, purchase -> {});
            status.setRollbackOnly();
        });
        assertThat(rows()).isEmpty();

        Long id = buy(orm, true, purchase -> {}).id;
        assertThat(rows()).containsExactly(id);
    }

    private Purchase buy(Orm orm, boolean declared, Consumer<Purchase> then) {
        return declared ? shop.buyInTransaction(orm, reference, then) : shop.buy(orm, reference, then);
    }

    private List<Long> rows() {
        return app.jdbc.queryForList("SELECT id FROM purchase WHERE reference = ?", Long.class, reference);
    }
}
