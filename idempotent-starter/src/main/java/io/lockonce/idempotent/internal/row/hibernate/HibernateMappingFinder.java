package io.lockonce.idempotent.internal.row.hibernate;

import io.lockonce.idempotent.internal.row.EntityMapping;
import io.lockonce.idempotent.internal.row.Table;
import io.lockonce.support.SetupException;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.hibernate.Filter;
import org.hibernate.SessionFactory;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.resource.jdbc.spi.LogicalConnectionImplementor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.function.SingletonSupplier;

/** Finds the entities of a table, and the session that says which tenant and filters apply to them. */
final class HibernateMappingFinder implements EntityMapping.Finder {
    /** Hibernate 7's setting for a schema per tenant without a connection provider. */
    private static final String SCHEMA_MAPPER = "hibernate.multi_tenant.schema_mapper";

    private final SingletonSupplier<List<Unit>> units;

    /** A persistence unit, with the entities of the tables that have been asked for. */
    private record Unit(
            EntityManagerFactory bean, SessionFactoryImplementor factory, Map<Table, List<HibernateEntity>> entities) {}

    HibernateMappingFinder(ObjectProvider<EntityManagerFactory> factories) {
        units = SingletonSupplier.of(() -> factories.stream()
                .flatMap(bean -> nativeFactory(bean) instanceof SessionFactory hibernate
                        ? Stream.of(new Unit(
                                bean, hibernate.unwrap(SessionFactoryImplementor.class), new ConcurrentHashMap<>()))
                        : Stream.<Unit>empty())
                .toList());
    }

    @Override
    public List<EntityMapping> find(Table table, DataSource source, Connection connection) {
        List<EntityMapping> mappings = new ArrayList<>();
        for (Unit unit : units.obtain()) {
            List<HibernateEntity> entities = unit.entities.computeIfAbsent(table, any -> entities(unit.factory, table));
            if (entities.isEmpty()) {
                continue;
            }
            Optional<SessionImplementor> session = boundSession(unit);
            if (session.filter(bound -> hasConnection(bound, connection)).isEmpty()) {
                if (!isOn(unit, source)) {
                    continue;
                }
                requireOneSchema(unit.factory, table);
            }
            Map<String, Filter> filters =
                    session.map(HibernateEntity::filters).orElseGet(() -> filtersOfNewSession(unit.factory));
            entities.forEach(entity -> mappings.add(entity.mapping(filters, () -> boundSession(unit))));
        }
        return mappings;
    }

    private static List<HibernateEntity> entities(SessionFactoryImplementor factory, Table table) {
        List<EntityPersister> found = new ArrayList<>();
        factory.getMappingMetamodel().forEachEntityDescriptor(entity -> {
            // An immutable entity also lists the tables that its query reads.
            if (entity.isMutable()
                    ? Stream.of(entity.getPropertySpaces()).anyMatch(table::isNamed)
                    : table.isNamed(HibernateEntity.mainTable(entity))) {
                found.add(entity);
            }
        });
        // Beside the real entity, a read-only one is a view of some rows, and says nothing about the others.
        boolean anyMutable = found.stream().anyMatch(EntityPersister::isMutable);
        return found.stream()
                .filter(entity -> entity.isMutable() || !anyMutable)
                .map(HibernateMappingFinder::root)
                .distinct()
                .map(root -> new HibernateEntity(root, table))
                .toList();
    }

    /** Returns the entity that declares the rules. With a table per class, each class has them all itself. */
    private static EntityPersister root(EntityPersister entity) {
        EntityPersister root = entity.getRootEntityDescriptor().getEntityPersister();
        return HibernateEntity.mainTable(root).equals(HibernateEntity.mainTable(entity)) ? root : entity;
    }

    private static void requireOneSchema(SessionFactoryImplementor factory, Table table) {
        if (factory.getSessionFactoryOptions().isMultiTenancyEnabled()
                || factory.getProperties().get(SCHEMA_MAPPER) != null) {
            throw new SetupException(
                    "Hibernate gives each tenant its own schema or database for the table " + table.name()
                            + ", but this call's transaction is not on Hibernate's connection, and would miss it.",
                    "Run the call in a transaction of the JpaTransactionManager, by naming that in @Transactional.");
        }
    }

    private static Optional<SessionImplementor> boundSession(Unit unit) {
        return TransactionSynchronizationManager.getResource(unit.bean) instanceof EntityManagerHolder holder
                ? Optional.of(holder.getEntityManager().unwrap(SessionImplementor.class))
                : Optional.empty();
    }

    private static boolean hasConnection(SessionImplementor session, Connection connection) {
        LogicalConnectionImplementor held = session.getJdbcCoordinator().getLogicalConnection();
        return held.isPhysicallyConnected() && held.getPhysicalConnection().equals(connection);
    }

    /** A unit that does not name its data source may be on any. */
    private static boolean isOn(Unit unit, DataSource source) {
        DataSource own = unit.bean instanceof EntityManagerFactoryInfo info ? info.getDataSource() : null;
        return own == null || EntityMapping.Finder.isSame(own, source);
    }

    /** A new session asks for the current tenant, and takes no connection. */
    private static Map<String, Filter> filtersOfNewSession(SessionFactoryImplementor factory) {
        if (factory.getDefinedFilterNames().isEmpty()) {
            return Map.of();
        }
        try (SessionImplementor session = factory.openSession()) {
            return HibernateEntity.filters(session);
        }
    }

    private static EntityManagerFactory nativeFactory(EntityManagerFactory bean) {
        return bean instanceof EntityManagerFactoryInfo info ? info.getNativeEntityManagerFactory() : bean;
    }
}
