package io.lockonce.support.orm;

import java.util.IdentityHashMap;
import java.util.Map;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.ActionQueue;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventType;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.property.access.spi.Getter;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Finds out, faster than a flush does, that a large Hibernate session has nothing to write but new entities.
 *
 * <p>Code can change any entity that it has a reference to, and nothing reports that. So each entity must be looked at.
 * But a flush walks the session three times, runs cascades and fires an event for each entity, while one pass that
 * compares references is enough to show that nothing has changed. Whenever this check is in doubt, it leaves the
 * question to Hibernate.
 */
// The same reference is an unchanged value. What is deprecated has no successor that Hibernate 6 has too.
@SuppressWarnings({"ReferenceEquality", "deprecation", "removal"})
final class DirtyCheck {

    /** Below this number of entities, a flush costs less than a statement does. */
    private static final int LARGE_SESSION = 100;

    private final SessionImplementor session;
    private final PersistenceContext context;
    private int collectionsReached;

    private DirtyCheck(SessionImplementor session) {
        this.session = session;
        context = session.getPersistenceContextInternal();
    }

    /** Returns true only if a flush would do no more than send the inserts that are queued, if there are any. */
    static boolean findsOnlyInserts(SessionImplementor session) {
        DirtyCheck check = new DirtyCheck(session);
        return check.context.getNumberOfManagedEntities() >= LARGE_SESSION
                && !check.context.isFlushing()
                && check.context.getCascadeLevel() == 0
                && check.queueHasOnlyInserts()
                && check.hasDefaultFlush()
                && check.entitiesAreUnchanged();
    }

    private boolean queueHasOnlyInserts() {
        ActionQueue queue = session.asEventSource().getActionQueue();
        return !queue.hasUnresolvedEntityInsertActions()
                && queue.numberOfUpdates() == 0
                && queue.numberOfDeletions() == 0
                && queue.numberOfCollectionCreations() == 0
                && queue.numberOfCollectionUpdates() == 0
                && queue.numberOfCollectionRemovals() == 0;
    }

    /** An application's interceptor, listener or dirtiness strategy can make a flush write anything. */
    private boolean hasDefaultFlush() {
        SessionFactoryImplementor factory = session.getFactory();
        EventListenerRegistry registry = factory.getEventEngine().getListenerRegistry();
        return isHibernates(session.getInterceptor())
                && isHibernates(factory.getCustomEntityDirtinessStrategy())
                && Stream.of(EventType.FLUSH, EventType.FLUSH_ENTITY, EventType.PERSIST_ONFLUSH)
                        .allMatch(type -> hasDefaultListener(registry, type));
    }

    private static boolean hasDefaultListener(EventListenerRegistry registry, EventType<?> type) {
        return StreamSupport.stream(
                        registry.getEventListenerGroup(type).listeners().spliterator(), false)
                .allMatch(DirtyCheck::isHibernates);
    }

    private static boolean isHibernates(Object part) {
        return switch (part.getClass().getPackageName()) {
            case "org.hibernate.internal", "org.hibernate.boot.internal", "org.hibernate.event.internal" -> true;
            default -> false;
        };
    }

    private boolean entitiesAreUnchanged() {
        IdentityHashMap<EntityPersister, EntityClass> classes = new IdentityHashMap<>();
        EntityClass last = null;
        for (Map.Entry<Object, EntityEntry> each : context.reentrantSafeEntityEntries()) {
            EntityEntry entry = each.getValue();
            if (last == null || last.persister != entry.getPersister()) {
                last = classes.computeIfAbsent(entry.getPersister(), EntityClass::new);
            }
            if (!last.isUnchanged(each.getKey(), entry)) {
                return false;
            }
        }
        // A flush deletes the rows of a collection that no entity refers to any more.
        return collectionsReached == context.getCollectionEntriesSize();
    }

    private boolean isUnchanged(Type type, @Nullable Object old, @Nullable Object now, Object owner) {
        if (old == LazyPropertyInitializer.UNFETCHED_PROPERTY || now == LazyPropertyInitializer.UNFETCHED_PROPERTY) {
            return old == now;
        }
        if (now == owner && type instanceof ComponentType) {
            // An @IdClass appears as an attribute whose value is the entity itself. It is never updated.
            return true;
        }
        if (type.isCollectionType()) {
            return now == null || (now == old && isUnchangedCollection(now, owner));
        }
        if (old == null || now == null || type.isAssociationType()) {
            return old == now;
        }
        if (type instanceof ComponentType embedded) {
            return old.getClass() == now.getClass()
                    && areUnchanged(
                            embedded.getSubtypes(),
                            embedded.getPropertyValues(old),
                            embedded.getPropertyValues(now),
                            owner);
        }
        return !type.isDirty(old, now, session);
    }

    private boolean areUnchanged(Type[] types, Object[] old, Object[] now, Object owner) {
        for (int i = 0; i < types.length; i++) {
            if (!isUnchanged(types[i], old[i], now[i], owner)) {
                return false;
            }
        }
        return true;
    }

    private boolean isUnchangedCollection(Object value, Object owner) {
        if (!(value instanceof PersistentCollection<?> collection)
                || collection.getOwner() != owner
                || collection.isDirty()
                || collection.hasQueuedOperations()) {
            return false;
        }
        CollectionEntry entry = context.getCollectionEntry(collection);
        CollectionPersister persister = entry == null ? null : entry.getLoadedPersister();
        if (persister == null) {
            return false;
        }
        collectionsReached++;
        // A collection does not notice a change inside an element, or one made to the collection that it wraps.
        boolean mayHideChanges = collection.wasInitialized()
                && persister.isMutable()
                && (collection.isDirectlyAccessible()
                        || persister.getElementType().isMutable());
        return !mayHideChanges || (collection.getStoredSnapshot() != null && collection.equalsSnapshot(persister));
    }

    /** What is looked up once for all entities of a class. */
    private final class EntityClass {
        private final EntityPersister persister;
        private final Type[] types;
        private final Getter[] getters;
        private final boolean[] hasContent;
        private final boolean enhanced;

        EntityClass(EntityPersister persister) {
            this.persister = persister;
            types = persister.getPropertyTypes();
            enhanced = persister.isInstrumented();
            getters = new Getter[types.length];
            hasContent = new boolean[types.length];
            for (int i = 0; i < types.length; i++) {
                getters[i] =
                        persister.getAttributeMapping(i).getPropertyAccess().getGetter();
                hasContent[i] = types[i].isCollectionType() || types[i].isComponentType();
            }
        }

        boolean isUnchanged(Object entity, EntityEntry entry) {
            Status status = entry.getStatus();
            Object[] loaded = entry.getLoadedState();
            if (status == Status.READ_ONLY) {
                // Its columns are never written, but its collections are, and so is what it cascades to.
                Object[] now = persister.getValues(entity);
                return !persister.hasCascades() && areUnchanged(types, now, now, entity);
            }
            if (status != Status.MANAGED || loaded == null) {
                return false;
            }
            if (enhanced) {
                // A getter could load a lazy attribute.
                return areUnchanged(types, loaded, persister.getValues(entity), entity);
            }
            for (int i = 0; i < types.length; i++) {
                Object now = getters[i].get(entity);
                if ((now != loaded[i] || hasContent[i])
                        && !DirtyCheck.this.isUnchanged(types[i], loaded[i], now, entity)) {
                    return false;
                }
            }
            return true;
        }
    }
}
