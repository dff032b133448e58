package io.lockonce.orm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockTemplate;
import jakarta.persistence.EntityManagerFactory;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.hibernate.Interceptor;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Many calls in one transaction stay cheap, and a session with many entities gets the same guarantees. */
abstract class LargeSessionContract {

    private static final AtomicLong IDS = new AtomicLong(10_000_000);
    private static final int LARGE = 120;

    private final App app;
    private final Statistics statistics;
    private final long first = IDS.addAndGet(1_000);

    LargeSessionContract(App app) {
        this.app = app;
        statistics = factory().getStatistics();
        statistics.setStatisticsEnabled(true);
    }

    @Test
    void tenTimesTheLockedReadsRunTenTimesTheStatements() {
        insertProducts(200);

        long few = statementsOfLockedReads(20);

        assertThat(statementsOfLockedReads(200)).isLessThanOrEqualTo(12 * few);
    }

    @Test
    void eachOfManyEntitiesIsBroughtUpToDate() {
        insertProducts(600);
        inTransaction(() -> {
            List<Product> products = products();
            app.elsewhere("UPDATE product SET stock = 0 WHERE id IN (?, ?, ?)", first, first + 512, first + 599);
            app.elsewhere("DELETE FROM product WHERE id = ?", first + 511);
            statistics.clear();

            assertThat(locked(
                            () -> products.stream().filter(it -> it.stock == 0).map(it -> it.id - first)))
                    .containsExactly(0L, 512L, 599L);
            assertThat(app.entities.contains(products.get(511))).isFalse();
            assertThat(statistics.getPrepareStatementCount()).isLessThan(20);
        });
    }

    @Test
    void oneStaleEntityWithUnsavedChangesAmongManyRefusesTheLock() {
        insertProducts(10);

        assertThatThrownBy(() -> inTransaction(() -> {
                    // The same value as the row gets, so only a comparison with what was loaded can tell.
                    products().get(5).stock = 2;
                    app.elsewhere("UPDATE product SET stock = 2 WHERE id = ?", first + 5);
                    locked(() -> true);
                }))
                .isInstanceOf(LockException.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            shelf SET version = 1              | 1 MONDAY [a] A+0 +0 4
            shelf SET restocked = 'FRIDAY'     | 0 FRIDAY [a] A+0 +0 4
            shelf SET tags = 'a b'             | 0 MONDAY [a, b] A+0 +0 4
            shelf SET aisle = NULL             | 0 MONDAY [a] null+0 +0 4
            shelf SET neighbour_id = id        | 0 MONDAY [a] A+5 +0 4
            shelf SET product_id = id          | 0 MONDAY [a] A+0 +5 4
            shelf SET product_id = NULL        | 0 MONDAY [a] A+0 - 4
            fridge SET degrees = 9             | 0 MONDAY [a] A+0 +0 9
            """)
    void aChangeToAnyKindOfAttributeIsFoundAmongMany(String change, String seen) {
        insertProducts(10);
        insertFridges(10);
        inTransaction(() -> {
            List<Shelf.Fridge> fridges = ids(10).mapToObj(id -> app.entities.find(Shelf.Fridge.class, id))
                    .toList();
            assertThat(statementsOfALock()).isOne();
            app.elsewhere("UPDATE " + change + " WHERE id = ?", first + 5);

            assertThat(locked(() -> describe(fridges.get(5)))).isEqualTo(seen);
        });
    }

    @Test
    void aCollectionStillLoadsAfterACallHasChangedWhatItsOwnersQueryFinds() {
        insert("shelf (id, version, tags) VALUES (?, 0, 'a')", LARGE);
        insert("shelf_brands (shelf_id, brands) VALUES (?, 'Acme')", LARGE);
        inTransaction(() -> {
            List<Shelf> empty = app.entities
                    .createQuery(
                            "from Shelf s where id between :first and :first + 999"
                                    + " and not exists (select 1 from Product p where p.id = s.id) order by id",
                            Shelf.class)
                    .setParameter("first", first)
                    .getResultList();
            Product product = new Product();
            product.id = first;

            once(() -> app.entities.persist(product));

            assertThat(empty.get(0).brands).containsExactly("Acme");
        });
    }

    @Test
    void nullAttributesNeedNoQueryOfTheirOwn() {
        insert("shelf (id, version) VALUES (?, 0)", 10);
        inTransaction(() -> {
            ids(10).forEach(id -> app.entities.find(Shelf.class, id));

            assertThat(statementsOfALock()).isOne();
        });
    }

    @Test
    void entitiesWithCompositeIdsAreBroughtUpToDate() {
        insert("slot (shelf, place, kilos) VALUES (?, 1, 0)", 10);
        insert("hook (shelf, place, kilos) VALUES (?, 1, 0)", 10);
        inTransaction(() -> {
            List<Shelf.Slot> slots = ids(10).mapToObj(
                            id -> app.entities.find(Shelf.Slot.class, new Shelf.Position(id, 1)))
                    .toList();
            assertThat(statementsOfALock()).isOne();
            List<Shelf.Hook> hooks = ids(10).mapToObj(
                            id -> app.entities.find(Shelf.Hook.class, new Shelf.HookId(id, 1)))
                    .toList();
            assertThat(statementsOfALock()).isEqualTo(2);
            app.elsewhere("UPDATE slot SET kilos = 7 WHERE shelf = ?", first + 5);
            app.elsewhere("UPDATE hook SET kilos = 8 WHERE shelf = ?", first + 5);

            assertThat(locked(() -> List.of(slots.get(5).kilos, hooks.get(5).kilos)))
                    .containsExactly(7, 8);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void idempotentInsertsDoNotFlushALargeSession(boolean generatedId) {
        insertProducts(LARGE);
        inTransaction(() -> {
            products();
            statistics.clear();
            ids(20).forEach(id -> once(() -> app.entities.persist(generatedId ? Purchase.of("r") : parcel(id, "new"))));

            assertThat(statistics.getEntityInsertCount()).isEqualTo(20);
            assertThat(statistics.getFlushCount()).isZero();
        });
    }

    @Test
    void transitionsDoNotFlushALargeSessionThatTheyLeaveUnchanged() {
        insert("parcel (id, status) VALUES (?, 'NEW')", LARGE);
        inTransaction(() -> {
            List<Parcel> parcels = ids(LARGE)
                    .mapToObj(id -> app.entities.find(Parcel.class, id))
                    .toList();
            statistics.clear();
            ids(20).forEach(id -> app.bean(Rows.class).move(id, "PACKED", () -> {}));

            assertThat(parcels).filteredOn(it -> it.status.equals("PACKED")).hasSize(20);
            assertThat(statistics.getFlushCount()).isZero();
        });
    }

    @Test
    void versionedChangesDoNotFlushALargeSessionThatTheyLeaveUnchanged() {
        insert("account (id, balance, version) VALUES (?, 0, 4)", LARGE);
        inTransaction(() -> {
            List<Account> accounts = ids(LARGE)
                    .mapToObj(id -> app.entities.find(Account.class, id))
                    .toList();
            statistics.clear();
            ids(20).forEach(id -> app.bean(Rows.class).edit(id, 4, () -> null));

            assertThat(accounts).filteredOn(it -> it.version == 5).hasSize(20);
            assertThat(statistics.getFlushCount()).isZero();
        });
    }

    @Test
    void unchangedAttributesOfAnyKindNeedNoFlush() {
        insertProducts(LARGE);
        insertFridges(2);
        insert("slot (shelf, place, kilos) VALUES (?, 1, 500)", 1);
        insert("hook (shelf, place, kilos) VALUES (?, 1, 500)", 1);
        insert("basket (id, total) VALUES (?, 0)", 1);
        insert("basket_stops (basket_id, place, town) VALUES (?, 1, 'Ely')", 1);
        inTransaction(() -> {
            app.entities.find(Shelf.class, first);
            app.entities.unwrap(Session.class).setReadOnly(products().get(0), true);
            app.entities.find(Shelf.Slot.class, new Shelf.Position(first, 1));
            app.entities.find(Shelf.Hook.class, new Shelf.HookId(first, 1));
            assertThat(app.entities.find(Basket.class, first).stops).hasSize(1);
            statistics.clear();
            once(() -> {});

            assertThat(statistics.getFlushCount()).isZero();
        });
    }

    /** Spring sorts a transaction's callbacks at each flush, savepoint and suspension. */
    @Test
    void manyLocksShareOneCallbackOfAManagerThatIsNotABean() {
        TransactionTemplate own = new TransactionTemplate(
                new JpaTransactionManager(app.bean(EntityManagerFactory.class)), app.readCommitted);
        own.executeWithoutResult(status -> {
            locked(() -> true);
            int callbacks =
                    TransactionSynchronizationManager.getSynchronizations().size();
            ids(50).forEach(id -> locked(() -> true));

            assertThat(TransactionSynchronizationManager.getSynchronizations()).hasSize(callbacks);
        });
    }

    enum Write {
        COLUMN("shelf WHERE restocked IS NULL AND id", 1),
        MUTABLE_VALUE("shelf WHERE tags = 'a b' AND id", 1),
        EMBEDDED("shelf WHERE aisle = 'B' AND id", 1),
        REFERENCE("shelf WHERE neighbour_id IS NULL AND id", 1),
        COLLECTION("shelf_brands WHERE shelf_id", 1),
        REPLACED_COLLECTION("shelf_brands WHERE shelf_id", 1),
        DROPPED_COLLECTION("basket_stops WHERE basket_id", 0),
        ELEMENT_OF_A_COLLECTION("basket_stops WHERE town = 'Rye' AND basket_id", 1),
        ADDITION_TO_AN_UNLOADED_COLLECTION("item WHERE basket_id", 1),
        CASCADE("sign WHERE shelf_id", 1),
        REMOVAL("shelf WHERE id", 0),
        INSERT("parcel WHERE id", 1),
        CHANGED_INSERT("parcel WHERE note = 'changed' AND id", 1),
        INSERT_WITH_A_COLLECTION("basket_coupons WHERE basket_id", 1);

        final String rows;
        final int count;

        Write(String rows, int count) {
            this.rows = rows;
            this.count = count;
        }
    }

    /** If a write were left for the commit, the record would commit without it. */
    @ParameterizedTest
    @EnumSource
    void aCallsWriteSurvivesWhenTheCallerClearsALargeSession(Write write) {
        insertProducts(LARGE);
        insertFridges(1);
        inTransaction(() -> {
            Shelf shelf = app.entities.find(Shelf.class, first);
            products();
            once(() -> write(write, shelf));
            app.entities.clear();
        });

        assertThat(app.jdbc.queryForObject("SELECT COUNT(*) FROM " + write.rows + " = ?", Integer.class, first))
                .isEqualTo(write.count);
    }

    private void write(Write write, Shelf shelf) {
        switch (write) {
            case COLUMN -> shelf.restocked = null;
            case MUTABLE_VALUE -> shelf.tags.add("b");
            case EMBEDDED -> shelf.place.aisle = "B";
            case REFERENCE -> shelf.place.neighbour = null;
            case COLLECTION -> shelf.brands.add("Acme");
            case REPLACED_COLLECTION -> shelf.brands = new HashSet<>(List.of("Acme"));
            case DROPPED_COLLECTION -> basketWithAStop().stops = null;
            case ELEMENT_OF_A_COLLECTION -> basketWithAStop().stops.get(0).town = "Rye";
            case ADDITION_TO_AN_UNLOADED_COLLECTION -> {
                Basket.Item item = new Basket.Item();
                item.id = first;
                item.basket = basketWithAStop();
                item.basket.items.add(item);
            }
            case CASCADE -> {
                shelf.sign = new Shelf.Sign();
                shelf.sign.id = first;
                shelf.sign.shelf = shelf;
            }
            case REMOVAL -> app.entities.remove(shelf);
            case INSERT -> app.entities.persist(parcel(first, "new"));
            case CHANGED_INSERT -> {
                Parcel parcel = parcel(first, "new");
                app.entities.persist(parcel);
                parcel.note = "changed";
            }
            case INSERT_WITH_A_COLLECTION -> {
                Basket basket = new Basket();
                basket.id = first;
                basket.coupons.add("free");
                app.entities.persist(basket);
            }
        }
    }

    private Basket basketWithAStop() {
        insert("basket (id, total) VALUES (?, 0)", 1);
        insert("basket_stops (basket_id, place, town) VALUES (?, 1, 'Ely')", 1);
        return app.entities.find(Basket.class, first);
    }

    @Test
    void anInsertThatRefersToAnUnsavedEntityFailsItsOwnCall() {
        insertProducts(LARGE);
        app.readCommitted.executeWithoutResult(status -> {
            products();
            Shelf shelf = new Shelf();
            shelf.id = first;
            Shelf.Sign sign = new Shelf.Sign();
            sign.id = first;
            sign.shelf = shelf;

            assertThatThrownBy(() -> once(() -> app.entities.persist(sign))).hasMessageContaining("transient");
            status.setRollbackOnly();
        });
    }

    @Test
    void anInsertThatFailsInALargeSessionFailsItsOwnCall() {
        insertProducts(LARGE);
        insert("parcel (id, status) VALUES (?, 'NEW')", 1);
        app.readCommitted.executeWithoutResult(status -> {
            products();

            assertThatThrownBy(() -> once(() -> app.entities.persist(parcel(first, "again"))))
                    .isInstanceOf(DataIntegrityViolationException.class);
            assertThat(status.isRollbackOnly()).isTrue();
            status.setRollbackOnly();
        });
    }

    @Test
    void anInterceptorStillSeesTheFlushOfEachCall() {
        insertProducts(LARGE);
        AtomicLong flushes = new AtomicLong();
        Interceptor counting = new Interceptor() {
            @Override
            public void postFlush(Iterator<Object> entities) {
                flushes.incrementAndGet();
            }
        };
        EntityManagerFactory key = app.bean(EntityManagerFactory.class);
        try (Session session = factory().withOptions().interceptor(counting).openSession()) {
            TransactionSynchronizationManager.bindResource(key, new EntityManagerHolder(session));
            new TransactionTemplate(app.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> {
                products();
                flushes.set(0);
                once(() -> {});

                assertThat(flushes).hasValue(1);
            });
        } finally {
            TransactionSynchronizationManager.unbindResource(key);
        }
    }

    private long statementsOfLockedReads(int reads) {
        statistics.clear();
        LockTemplate locks = app.bean(LockTemplate.class);
        inTransaction(() ->
                ids(reads).forEach(id -> locks.execute("product:" + id, lock -> app.entities.find(Product.class, id))));
        return statistics.getPrepareStatementCount();
    }

    private long statementsOfALock() {
        statistics.clear();
        return locked(statistics::getPrepareStatementCount);
    }

    private String describe(Shelf.Fridge it) {
        return "%d %s %s %s%s %s %d"
                .formatted(
                        it.version,
                        it.restocked,
                        it.tags,
                        it.place.aisle,
                        offset(it.place.neighbour),
                        offset(it.product),
                        it.degrees);
    }

    private String offset(Product product) {
        return product == null
                ? "-"
                : "+" + ((Long) factory().getPersistenceUnitUtil().getIdentifier(product) - first);
    }

    private static Parcel parcel(long id, String note) {
        Parcel parcel = new Parcel();
        parcel.id = id;
        parcel.note = note;
        return parcel;
    }

    private List<Product> products() {
        return app.entities
                .createQuery("from Product where id between :first and :first + 999 order by id", Product.class)
                .setParameter("first", first)
                .getResultList();
    }

    private void insertProducts(int count) {
        insert("product (id, stock, views) VALUES (?, 3, 0)", count);
    }

    private void insertFridges(int count) {
        String columns = "id, version, restocked, tags, aisle, neighbour_id, product_id";
        insert("shelf (%s) VALUES (?, 0, 'MONDAY', 'a', 'A', %d, %d)".formatted(columns, first, first), count);
        insert("fridge (id, degrees) VALUES (?, 4)", count);
    }

    private void insert(String into, int count) {
        inTransaction(() -> app.jdbc.batchUpdate(
                "INSERT INTO " + into,
                ids(count).mapToObj(id -> new Object[] {id}).toList()));
    }

    private LongStream ids(int count) {
        return LongStream.range(first, first + count);
    }

    private SessionFactory factory() {
        return app.bean(EntityManagerFactory.class).unwrap(SessionFactory.class);
    }

    private void inTransaction(Runnable work) {
        app.readCommitted.executeWithoutResult(status -> work.run());
    }

    private void once(Runnable work) {
        app.bean(Shop.class).once(UUID.randomUUID().toString(), work);
    }

    /** Takes a new key each time, since entering a held lock again checks nothing. */
    private <T> T locked(Supplier<T> work) {
        return app.bean(LockTemplate.class).execute(UUID.randomUUID().toString(), lock -> work.get());
    }
}
