package io.lockonce.orm;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.DirectCall;
import jakarta.persistence.EntityManager;
import java.util.function.Consumer;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

class Shop {
    private final EntityManager entities;
    private final PurchaseMapper mapper;
    private final Stock stock;

    Shop(EntityManager entities, PurchaseMapper mapper, Stock stock) {
        this.entities = entities;
        this.mapper = mapper;
        this.stock = stock;
    }

    @Idempotent(name = "plain", key = "#reference", payload = "#reference")
    Purchase buy(Orm orm, String reference, Consumer<Purchase> then) {
        Purchase purchase = Purchase.of(reference);
        if (orm == Orm.JPA) {
            entities.persist(purchase);
        } else {
            mapper.insert(purchase);
        }
        then.accept(purchase);
        return purchase;
    }

    @Transactional
    @Idempotent(name = "declared", key = "#reference", payload = "#reference")
    Purchase buyInTransaction(Orm orm, String reference, Consumer<Purchase> then) {
        return DirectCall.on(this).buy(orm, reference, then);
    }

    @Idempotent(name = "look-and-buy", key = "#reference", payload = "#id")
    boolean lookAndBuy(Orm orm, String reference, long id, Runnable meanwhile) {
        int seen = orm == Orm.JPA ? entities.find(Product.class, id).stock : mapper.stock(id);
        meanwhile.run();
        return seen > 0 && stock.take(orm, id);
    }

    @Idempotent(name = "once", key = "#reference", payload = "#reference")
    void once(String reference, Runnable work) {
        work.run();
    }

    enum Orm {
        JPA,
        MYBATIS
    }

    static class Stock {
        private final EntityManager entities;
        private final PurchaseMapper mapper;
        private final JdbcTemplate jdbc;

        Stock(EntityManager entities, PurchaseMapper mapper, JdbcTemplate jdbc) {
            this.entities = entities;
            this.mapper = mapper;
            this.jdbc = jdbc;
        }

        @Transactional
        @DistributedLock(key = "'product:' + #id")
        boolean take(Orm orm, long id) {
            if (orm == Orm.MYBATIS) {
                int left = mapper.stock(id);
                return left > 0 && jdbc.update("UPDATE product SET stock = ? WHERE id = ?", left - 1, id) == 1;
            }
            Product product = entities.find(Product.class, id);
            if (product == null || product.stock == 0) {
                return false;
            }
            product.stock--;
            return true;
        }
    }
}
