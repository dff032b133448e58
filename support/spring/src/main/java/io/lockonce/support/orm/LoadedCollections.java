package io.lockonce.support.orm;

import jakarta.persistence.EntityManager;
import jakarta.persistence.FlushModeType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** The loaded collections of one mapped attribute in a Hibernate session, which one query compares with their rows. */
@SuppressWarnings({"deprecation", "removal"}) // The types of elements and indexes have no other source in Hibernate 6.
final class LoadedCollections {

    private static final int OWNERS_PER_QUERY = 500;

    private final SessionImplementor session;
    private final CollectionPersister persister;
    private final List<PersistentCollection<?>> collections = new ArrayList<>();

    private LoadedCollections(SessionImplementor session, CollectionPersister persister) {
        this.session = session;
        this.persister = persister;
    }

    /**
     * Returns the entities, of those given, with a collection that is no longer what the database has.
     *
     * @throws StaleEntityException if writing the changes of such a collection could undo someone else's
     */
    static Set<Object> staleOwners(SessionImplementor session, Stream<Object> entities) {
        Set<Object> owners = Collections.newSetFromMap(new IdentityHashMap<>());
        entities.forEach(owners::add);
        Map<String, LoadedCollections> byRole = new HashMap<>();
        session.getPersistenceContextInternal()
                .forEachCollectionEntry(
                        (collection, entry) -> {
                            CollectionPersister persister = entry.getLoadedPersister();
                            if (persister != null
                                    && collection.wasInitialized()
                                    && owners.contains(collection.getOwner())) {
                                byRole.computeIfAbsent(
                                                persister.getRole(), role -> new LoadedCollections(session, persister))
                                        .collections
                                        .add(collection);
                            }
                        },
                        false);
        Set<Object> stale = Collections.newSetFromMap(new IdentityHashMap<>());
        byRole.values().forEach(each -> each.addStaleOwnersTo(stale));
        return stale;
    }

    private void addStaleOwnersTo(Set<Object> stale) {
        for (int from = 0; from < collections.size(); from += OWNERS_PER_QUERY) {
            List<PersistentCollection<?>> some =
                    collections.subList(from, Math.min(from + OWNERS_PER_QUERY, collections.size()));
            IdentityHashMap<Object, List<Row>> stored = storedRows(some);
            for (PersistentCollection<?> each : some) {
                if (counts(asLoaded(each)).equals(counts(stored.getOrDefault(each.getOwner(), List.of())))) {
                    continue;
                }
                // An inverse collection writes nothing itself.
                if (each.isDirty() && !persister.isInverse()) {
                    throw new StaleEntityException(
                            persister.getOwnerEntityPersister().getEntityName());
                }
                stale.add(each.getOwner());
            }
        }
    }

    private IdentityHashMap<Object, List<Row>> storedRows(List<PersistentCollection<?>> some) {
        String entity = persister.getOwnerEntityPersister().getEntityName();
        String index = !persister.hasIndex() ? "" : some.get(0) instanceof Map ? ", key(e)" : ", index(e)";
        EntityManager entities = session;
        List<Object[]> found = entities.createQuery(
                        "select o, e" + index + " from " + entity + " o join o"
                                + persister.getRole().substring(entity.length()) + " e where o in :owners",
                        Object[].class)
                .setParameter(
                        "owners",
                        some.stream().map(PersistentCollection::getOwner).toList())
                .setFlushMode(FlushModeType.COMMIT)
                .getResultList();
        IdentityHashMap<Object, List<Row>> byOwner = new IdentityHashMap<>();
        for (Object[] row : found) {
            byOwner.computeIfAbsent(Hibernate.unproxy(row[0]), owner -> new ArrayList<>())
                    .add(row(row[1], persister.hasIndex() ? row[2] : null));
        }
        return byOwner;
    }

    /** Hibernate keeps no copy of a collection that cannot change. */
    private List<Row> asLoaded(PersistentCollection<?> collection) {
        Object content = Objects.requireNonNullElse(collection.getStoredSnapshot(), collection.getValue());
        List<Row> rows = new ArrayList<>();
        if (content instanceof Map<?, ?> map) {
            map.forEach((key, element) -> rows.add(row(element, key)));
        } else {
            Object[] elements =
                    content instanceof Collection<?> all ? all.toArray() : ObjectUtils.toObjectArray(content);
            for (int i = 0; i < elements.length; i++) {
                rows.add(row(elements[i], i + baseIndex()));
            }
        }
        rows.removeIf(row -> row.element() == null);
        return rows;
    }

    private int baseIndex() {
        return persister.hasIndex()
                ? persister.getAttributeMapping().getIndexMetadata().getListIndexBase()
                : 0;
    }

    private Row row(@Nullable Object element, @Nullable Object index) {
        SessionFactoryImplementor factory = persister.getFactory();
        return new Row(
                element == null ? null : new Value(element, persister.getElementType(), factory),
                index == null || !persister.hasIndex() ? null : new Value(index, persister.getIndexType(), factory));
    }

    private static Map<Row, Long> counts(List<Row> rows) {
        return rows.stream().collect(Collectors.groupingBy(row -> row, Collectors.counting()));
    }

    private record Row(@Nullable Value element, @Nullable Value index) {}

    /** Compares as Hibernate does: entities by their ids, and embedded values by their columns. */
    private record Value(Object value, Type type, SessionFactoryImplementor factory) {

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Value that && type.isEqual(value, that.value, factory);
        }

        @Override
        public int hashCode() {
            return type.getHashCode(value, factory);
        }
    }
}
