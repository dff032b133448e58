package io.lockonce.orm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockException;
import io.lockonce.orm.Shop.Orm;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Work under a lock sees the last holder's commit, whatever its session read before. */
abstract class CacheContract {
    private static final AtomicLong IDS = new AtomicLong();

    private final App app;
    private final Shop shop;
    private final Shop.Stock stock;
    private final long id;

    CacheContract(App app) {
        this.app = app;
        shop = app.bean(Shop.class);
        stock = app.bean(Shop.Stock.class);
        id = newProduct();
    }

    @ParameterizedTest
    @EnumSource
    void buyersWhoAllLookedFirstBuyNoMoreThanTheStock(Orm orm) {
        Phaser allHaveLooked = new Phaser(6);
        List<Boolean> sold =
                App.atOnce(6, i -> shop.lookAndBuy(orm, id + "-" + i, id, allHaveLooked::arriveAndAwaitAdvance));

        assertThat(sold).filteredOn(each -> each).hasSize(3);
        assertThat(column("stock", id)).isZero();
    }

    @Test
    void theOpenInViewSessionIsBroughtUpToDate() {
        EntityManagerFactory factory = app.bean(EntityManagerFactory.class);
        try (EntityManager view = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(view));
            view.find(Product.class, id);
            app.elsewhere("UPDATE product SET stock = 1 WHERE id = ?", id);

            assertThat(stock.take(Orm.JPA, id)).isTrue();
            assertThat(column("stock", id)).isZero();

            // Written by an earlier transaction of this session, so no longer safe from others.
            app.elsewhere("UPDATE product SET stock = 7 WHERE id = ?", id);
            assertThat(stock.take(Orm.JPA, id)).isTrue();
            assertThat(column("stock", id)).isEqualTo(6);
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    @Test
    void theCallersEntitiesStayAttachedAndKeepTheirChanges() {
        long other = newProduct();
        app.jdbc.update("UPDATE product SET successor_id = ? WHERE id = ?", other, id);
        app.readCommitted.executeWithoutResult(status -> {
            Product product = app.entities.find(Product.class, id);
            product.successor.views = 5;
            app.elsewhere("UPDATE product SET stock = 1 WHERE id = ?", id);
            stock.take(Orm.JPA, id);
            product.views = 9;
        });

        assertThat(List.of(column("stock", id), column("views", id), column("views", other)))
                .containsExactly(0, 9, 5);
    }

    @Test
    void aStaleEntityWithUnsavedChangesRefusesTheLockAndFreesIt() {
        assertThatThrownBy(() -> app.readCommitted.executeWithoutResult(status -> {
                    app.entities.find(Product.class, id).views++;
                    app.elsewhere("UPDATE product SET stock = 1 WHERE id = ?", id);
                    stock.take(Orm.JPA, id);
                }))
                .isInstanceOf(LockException.class)
                .hasMessageContaining("Product");

        assertThat(App.atOnce(1, i -> stock.take(Orm.JPA, id))).containsExactly(true);
        assertThat(column("stock", id)).isZero();
    }

    @Test
    void aDeletedRowIsNotFound() {
        Runnable delete = () -> app.elsewhere("DELETE FROM product WHERE id = ?", id);

        assertThat(shop.lookAndBuy(Orm.JPA, "deleted-" + id, id, delete)).isFalse();
    }

    @Test
    void aLoopOfLockedUpdatesRunsAFewStatementsEach() {
        List<Long> ids = Stream.generate(this::newProduct).limit(50).toList();
        Statistics statistics = app.bean(EntityManagerFactory.class)
                .unwrap(SessionFactory.class)
                .getStatistics();
        statistics.setStatisticsEnabled(true);
        statistics.clear();

        app.readCommitted.executeWithoutResult(status -> ids.forEach(each -> stock.take(Orm.JPA, each)));

        assertThat(statistics.getPrepareStatementCount()).isBetween(100L, 150L);
    }

    private long newProduct() {
        long next = IDS.incrementAndGet();
        app.jdbc.update("INSERT INTO product (id, stock, views) VALUES (?, 3, 0)", next);
        return next;
    }

    private int column(String name, long product) {
        return app.jdbc.queryForObject("SELECT " + name + " FROM product WHERE id = ?", Integer.class, product);
    }
}
