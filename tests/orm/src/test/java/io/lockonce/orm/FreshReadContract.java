package io.lockonce.orm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockTemplate;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Neither a version, a loaded collection nor a second-level cache hides the last holder's commit. */
abstract class FreshReadContract {

    private static final AtomicLong IDS = new AtomicLong(1_000_000);

    private final App app;
    private final long id = IDS.incrementAndGet();

    FreshReadContract(App app) {
        this.app = app;
        app.jdbc.update("INSERT INTO basket (id, total) VALUES (?, 0)", id);
        app.jdbc.update("INSERT INTO basket_coupons (basket_id, coupons) VALUES (?, 'old')", id);
        app.jdbc.update("INSERT INTO basket_notes (basket_id, place, notes) VALUES (?, 0, 'a'), (?, 1, 'b')", id, id);
        app.jdbc.update("INSERT INTO basket_prices (basket_id, prices_key, prices) VALUES (?, 'tea', 1)", id);
    }

    @Test
    void anEntityWithAVersionShowsTheNewState() {
        app.jdbc.update("INSERT INTO account (id, balance, version) VALUES (?, 0, 1)", id);

        app.readCommitted.executeWithoutResult(status -> {
            Account account = app.entities.find(Account.class, id);
            app.elsewhere("UPDATE account SET balance = 5, version = 2 WHERE id = ?", id);

            assertThat(locked(() -> account.balance++)).isEqualTo(5);
        });

        assertThat(app.jdbc.queryForObject("SELECT balance FROM account WHERE id = ?", Integer.class, id))
                .isEqualTo(6);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            INSERT INTO item (id, basket_id) SELECT id, id FROM basket WHERE id = ?  | 1 [old] [a, b] {tea=1}
            UPDATE basket_coupons SET coupons = 'new' WHERE basket_id = ?            | 0 [new] [a, b] {tea=1}
            DELETE FROM basket_coupons WHERE basket_id = ?                           | 0 [] [a, b] {tea=1}
            UPDATE basket_notes SET notes = CHR(98 - place) WHERE basket_id = ?      | 0 [old] [b, a] {tea=1}
            UPDATE basket_prices SET prices_key = 'rye' WHERE basket_id = ?          | 0 [old] [a, b] {rye=1}
            """)
    void aLoadedCollectionShowsTheNewContent(String change, String content) {
        app.readCommitted.executeWithoutResult(status -> {
            Basket basket = basket();
            assertThat(contentOf(basket)).isEqualTo("0 [old] [a, b] {tea=1}");
            app.elsewhere(change, id);

            assertThat(locked(() -> contentOf(basket))).isEqualTo(content);
        });
    }

    @Test
    void collectionsThatNobodyElseHasChangedStayAttached() {
        app.jdbc.update("INSERT INTO basket_stops (basket_id, place, town) VALUES (?, 1, 'Ely')", id);
        app.jdbc.update("INSERT INTO item (id, basket_id) VALUES (?, ?)", id, id);

        app.readCommitted.executeWithoutResult(status -> {
            Basket basket = basket();
            assertThat(basket.stops).hasSize(1);
            var unused = contentOf(basket);
            List<String> notes = basket.notes;
            notes.add("c");

            assertThat(locked(() -> basket.notes)).isSameAs(notes);
            notes.add("d");
        });

        assertThat(app.readCommitted.<String>execute(status -> contentOf(basket())))
                .contains("[a, b, c, d]");
    }

    @Test
    void aStaleCollectionWithUnsavedChangesRefusesTheLock() {
        assertThatThrownBy(() -> app.readCommitted.executeWithoutResult(status -> {
                    basket().notes.add("mine");
                    app.elsewhere("DELETE FROM basket_notes WHERE place = 1 AND basket_id = ?", id);
                    locked(() -> true);
                }))
                .isInstanceOf(LockException.class)
                .hasMessageContaining("Basket");
    }

    enum Read {
        ENTITY,
        QUERY,
        MAPPER
    }

    enum Transaction {
        NONE,
        INSIDE,
        AROUND
    }

    static Stream<Arguments> cachedReads() {
        return Stream.of(Read.values())
                .flatMap(read -> Stream.of(Transaction.values()).map(where -> Arguments.of(read, where)));
    }

    @ParameterizedTest
    @MethodSource("cachedReads")
    void aSecondLevelCacheIsPassedOver(Read read, Transaction transaction) {
        assertThat(total(read)).isZero();
        app.elsewhere("UPDATE basket SET total = 5 WHERE id = ?", id);
        assertThat(total(read)).as("what the cache shows without a lock").isZero();

        Integer seen = switch (transaction) {
            case NONE -> locked(() -> total(read));
            case INSIDE -> locked(() -> app.readCommitted.execute(status -> total(read)));
            case AROUND -> app.readCommitted.execute(status -> locked(() -> total(read)));
        };

        assertThat(seen).isEqualTo(5);
    }

    private int total(Read read) {
        return switch (read) {
            case ENTITY -> basket().total;
            case QUERY ->
                app.entities
                        .createQuery("select b.total from Basket b where b.id = :id", Integer.class)
                        .setParameter("id", id)
                        .setHint("org.hibernate.cacheable", true)
                        .getSingleResult();
            case MAPPER -> app.bean(BasketMapper.class).total(id);
        };
    }

    private Basket basket() {
        return app.entities.find(Basket.class, id);
    }

    private static String contentOf(Basket basket) {
        return basket.items.size() + " " + basket.coupons + " " + basket.notes + " " + basket.prices;
    }

    private <T> T locked(Supplier<T> work) {
        return app.bean(LockTemplate.class).execute("basket:" + id, lock -> work.get());
    }
}
