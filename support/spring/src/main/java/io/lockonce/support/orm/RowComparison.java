package io.lockonce.support.orm;

import jakarta.persistence.EntityManager;
import jakarta.persistence.FlushModeType;
import jakarta.persistence.PersistenceException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.hibernate.Hibernate;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.metamodel.mapping.EmbeddableMappingType;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.BasicType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.ManyToOneType;
import org.hibernate.type.OneToOneType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ConcurrentReferenceHashMap;

/**
 * Compares many entities of one class with their rows in one query. It only ever confirms that an entity is current.
 * Any other must be compared by itself: its row has changed, a filter hides it, or the query cannot read its mapping.
 */
final class RowComparison {

    private static final Logger log = LoggerFactory.getLogger(RowComparison.class);

    /** For fewer entities, Hibernate's prepared statement for one row is faster than a query that it must translate. */
    private static final int FEWEST_ENTITIES = 4;

    private static final int ENTITIES_PER_QUERY = 500;
    private static final Map<EntityPersister, Optional<RowComparison>> BY_CLASS = new ConcurrentReferenceHashMap<>();

    private final List<Selected> selected = new ArrayList<>();
    private final EntityPersister persister;
    private final boolean readsAll;
    private final String query;

    private RowComparison(EntityPersister persister) {
        this.persister = persister;
        readsAll = selectAttributes();
        query = selected.stream().map(each -> ", " + each.hql).collect(Collectors.joining("", "select e", " from "))
                + persister.getEntityName() + " e where e in :entities";
    }

    /**
     * Returns the entities, of those given, whose rows are known to be as they were loaded.
     *
     * @param entities instances of exactly the persister's class
     * @param asLoaded gives the values that an entity was loaded with
     */
    static Set<Object> current(
            SessionImplementor session,
            EntityPersister persister,
            List<Object> entities,
            Function<Object, Object[]> asLoaded) {
        Set<Object> current = Collections.newSetFromMap(new IdentityHashMap<>());
        RowComparison comparison = entities.size() < FEWEST_ENTITIES
                ? null
                : BY_CLASS.computeIfAbsent(persister, RowComparison::of).orElse(null);
        for (int from = 0; comparison != null && from < entities.size(); from += ENTITIES_PER_QUERY) {
            List<Object> some = entities.subList(from, Math.min(from + ENTITIES_PER_QUERY, entities.size()));
            Set<Object> asked = Collections.newSetFromMap(new IdentityHashMap<>());
            asked.addAll(some);
            for (Object[] row : comparison.rows(session, some)) {
                Object entity = Hibernate.unproxy(row[0]);
                if (asked.contains(entity) && comparison.matches(session, asLoaded.apply(entity), row)) {
                    current.add(entity);
                }
            }
        }
        return current;
    }

    private static Optional<RowComparison> of(EntityPersister persister) {
        RowComparison comparison = new RowComparison(persister);
        if (!comparison.readsAll) {
            return Optional.empty();
        }
        try {
            // Tried outside the session, where a refusal would mark the transaction rollback-only.
            persister.getFactory().getQueryEngine().getHqlTranslator().translate(comparison.query, Object[].class);
            return Optional.of(comparison);
        } catch (RuntimeException e) {
            log.debug("Entities {} are compared with their rows one by one", persister.getEntityName(), e);
            return Optional.empty();
        }
    }

    /** Selects what Hibernate itself compares with a row, which is every attribute that it can update. */
    private boolean selectAttributes() {
        String[] names = persister.getPropertyNames();
        Type[] types = persister.getPropertyTypes();
        for (int i = 0; i < names.length; i++) {
            int position = i;
            if (persister.getPropertyUpdateability()[i]
                    && !types[i].isCollectionType()
                    && (persister.getPropertyLaziness()[i]
                            || !select("e." + names[i], types[i], state -> state[position]))) {
                return false;
            }
        }
        return true;
    }

    /** Selects single columns only, since an association or an embedded value could load further entities. */
    private boolean select(String path, Type type, Reader loaded) {
        if (type.isCollectionType() || type instanceof OneToOneType) {
            // Neither has a column in this row, apart from the id.
            return true;
        }
        if (type instanceof ComponentType embedded) {
            return selectParts(path, embedded, loaded);
        }
        if (type instanceof ManyToOneType reference) {
            EntityPersister target = persister
                    .getFactory()
                    .getMappingMetamodel()
                    .getEntityDescriptor(reference.getAssociatedEntityName());
            return reference.isReferenceToPrimaryKey()
                    && target.getIdentifierType() instanceof BasicType<?> id
                    && selected.add(new Selected(path + "." + target.getIdentifierPropertyName(), id, true, loaded));
        }
        return type instanceof BasicType && selected.add(new Selected(path, type, false, loaded));
    }

    private boolean selectParts(String path, ComponentType embedded, Reader loaded) {
        if (embedded.getClass() != ComponentType.class) {
            return false;
        }
        EmbeddableMappingType mapping = embedded.getMappingModelPart().getEmbeddableTypeDescriptor();
        boolean plain = mapping.getAggregateMapping() == null && !mapping.isPolymorphic();
        for (int i = 0; plain && i < embedded.getSubtypes().length; i++) {
            int position = i;
            plain = select(path + "." + embedded.getPropertyNames()[i], embedded.getSubtypes()[i], state -> {
                Object whole = loaded.read(state);
                return whole == null || isUnfetched(whole) ? whole : embedded.getPropertyValue(whole, position);
            });
        }
        return plain;
    }

    private List<Object[]> rows(EntityManager session, List<Object> entities) {
        try {
            return session.createQuery(query, Object[].class)
                    .setParameter("entities", entities)
                    .setFlushMode(FlushModeType.COMMIT)
                    .getResultList();
        } catch (PersistenceException e) {
            // The database may have failed, and the transaction cannot go on.
            throw e;
        } catch (RuntimeException e) {
            // Hibernate meets some limits only when it turns the query into SQL.
            log.debug("Entities {} are compared with their rows one by one", persister.getEntityName(), e);
            BY_CLASS.put(persister, Optional.empty());
            return List.of();
        }
    }

    private boolean matches(SessionImplementor session, Object[] state, Object[] row) {
        for (int i = 0; i < selected.size(); i++) {
            if (!selected.get(i).matches(session, state, row[i + 1])) {
                return false;
            }
        }
        return true;
    }

    @SuppressWarnings("ReferenceEquality") // It is a marker.
    private static boolean isUnfetched(Object value) {
        return value == LazyPropertyInitializer.UNFETCHED_PROPERTY;
    }

    /** Finds one value among an entity's attributes. */
    private interface Reader {
        @Nullable
        Object read(Object[] state);
    }

    private record Selected(String hql, Type type, boolean isReference, Reader loaded) {

        boolean matches(SessionImplementor session, Object[] state, @Nullable Object stored) {
            Object value = loaded.read(state);
            if (value == null || stored == null) {
                return value == null && stored == null;
            }
            if (isUnfetched(value)) {
                return false;
            }
            Object expected = isReference ? session.getContextEntityIdentifier(value) : value;
            return expected != null && type.getReturnedClass().isInstance(stored) && type.isEqual(expected, stored);
        }
    }
}
