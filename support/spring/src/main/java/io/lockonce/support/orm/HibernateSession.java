package io.lockonce.support.orm;

import jakarta.persistence.CacheRetrieveMode;
import jakarta.persistence.CacheStoreMode;
import jakarta.persistence.EntityManager;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.FlushMode;
import org.hibernate.LockMode;
import org.hibernate.Session;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.util.StringUtils;

/**
 * Refreshes the entities whose rows have changed. Clearing the session would be simpler, but would detach the entities
 * that callers hold, and their later changes would be lost without a sign.
 */
record HibernateSession(SessionImplementor session) implements OrmSession {
    private static final Map<String, Object> NO_CACHE = Map.of(
            "jakarta.persistence.cache.retrieveMode", CacheRetrieveMode.BYPASS,
            "jakarta.persistence.cache.storeMode", CacheStoreMode.BYPASS);

    static Optional<OrmSession> in(Object resource) {
        return of(resource).map(HibernateSession::new);
    }

    static Optional<SessionImplementor> of(Object resource) {
        return resource instanceof EntityManagerHolder holder
                        && holder.getEntityManager().getDelegate() instanceof Session session
                ? Optional.of(session.unwrap(SessionImplementor.class))
                : Optional.empty();
    }

    @Override
    public void catchUp() {
        List<Loaded> checked = loaded().filter(Loaded::mayBeStale).toList();
        List<Loaded> stale = differingFromRows(checked);
        for (Loaded each : stale) {
            if (isChanged(each)) {
                throw new StaleEntityException(each.persister().getEntityName());
            }
        }
        Set<Object> owners = LoadedCollections.staleOwners(session, loaded().map(Loaded::entity));
        if (!owners.isEmpty()) {
            stale.forEach(each -> owners.add(each.entity));
            stale = loaded().filter(each -> owners.contains(each.entity)).toList();
        }
        boolean mayFlush = session.isJoinedToTransaction() && session.getHibernateFlushMode() != FlushMode.MANUAL;
        // Flush first, because a refresh cascades and would discard unwritten changes. Flushed entities also need no
        // query the next time.
        if (mayFlush && (!stale.isEmpty() || checked.stream().anyMatch(this::isChanged))) {
            session.flush();
        } else if (!stale.isEmpty() && session.isDirty()) {
            throw new StaleEntityException(stale.get(0).persister().getEntityName());
        }
        stale.forEach(this::refresh);
    }

    @Override
    public void reload(String table, String column, Object id) {
        loadedFrom(table, column, id).stream().filter(this::differsFromRow).forEach(this::refresh);
    }

    @Override
    public void bypassSecondLevel() {
        SecondLevelCaches.Jpa.bypass(session);
    }

    @Override
    public void markRollbackOnly() {
        EntityManager entities = session;
        if (entities.isJoinedToTransaction()) {
            entities.getTransaction().setRollbackOnly();
        }
    }

    @Override
    public boolean holdsConnection() {
        return session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected();
    }

    @Override
    public void releaseConnection() {
        if (holdsConnection()) {
            session.getJdbcCoordinator().getLogicalConnection().manualDisconnect();
        }
    }

    @Override
    public boolean hasChangedEntities() {
        return DirtyCheck.findsOnlyInserts(session)
                ? session.asEventSource().getActionQueue().numberOfInsertions() > 0
                : session.isDirty();
    }

    @Override
    public void requireNoStaleWrite(String table, String column, Object id) {
        for (Loaded each : loadedFrom(table, column, id)) {
            // Writing a stale entity with a version fails by itself.
            if (each.mayBeStale() && !each.persister().isVersioned() && isChanged(each) && differsFromRow(each)) {
                throw new StaleEntityException(each.persister().getEntityName());
            }
        }
    }

    private Stream<Loaded> loaded() {
        return Stream.of(session.getPersistenceContextInternal().reentrantSafeEntityEntries())
                .map(each -> new Loaded(each.getKey(), each.getValue()))
                .filter(Loaded::hasRow)
                .toList()
                .stream();
    }

    /** Returns the entities that may stand for one row. Names are compared once for each class. */
    private List<Loaded> loadedFrom(String table, String column, Object id) {
        IdentityHashMap<EntityPersister, Predicate<Object>> tests = new IdentityHashMap<>();
        Function<EntityPersister, Predicate<Object>> testFor = persister -> idsOfRow(persister, table, column, id);
        List<Loaded> found = new ArrayList<>();
        for (Map.Entry<Object, EntityEntry> each :
                session.getPersistenceContextInternal().reentrantSafeEntityEntries()) {
            EntityEntry entry = each.getValue();
            if (tests.computeIfAbsent(entry.getPersister(), testFor).test(entry.getId())) {
                found.add(new Loaded(each.getKey(), entry));
            }
        }
        return found.stream().filter(Loaded::hasRow).toList();
    }

    private List<Loaded> differingFromRows(List<Loaded> entities) {
        PersistenceContext context = session.getPersistenceContextInternal();
        IdentityHashMap<EntityPersister, Set<Object>> current = new IdentityHashMap<>();
        entities.stream()
                .collect(Collectors.groupingBy(
                        Loaded::persister, Collectors.mapping(Loaded::entity, Collectors.toList())))
                .forEach((persister, ofClass) -> current.put(
                        persister,
                        RowComparison.current(
                                session,
                                persister,
                                ofClass,
                                entity -> new Loaded(entity, context.getEntry(entity)).asLoaded())));
        return entities.stream()
                .filter(each ->
                        !current.getOrDefault(each.persister(), Set.of()).contains(each.entity))
                .filter(this::differsFromRow)
                .toList();
    }

    private boolean differsFromRow(Loaded each) {
        Object[] row = each.row(session);
        return row == null || each.persister().findModified(row, each.asLoaded(), each.entity, session) != null;
    }

    private boolean isChanged(Loaded each) {
        Object[] now = each.persister().getValues(each.entity);
        return each.persister().findDirty(now, each.asLoaded(), each.entity, session) != null;
    }

    private void refresh(Loaded each) {
        if (each.row(session) == null || isHidden(each)) {
            session.detach(each.entity);
        } else if (session.contains(each.entity)) {
            session.refresh(each.entity);
        }
    }

    /**
     * Tells whether the entity's restriction or soft delete now hides its row, so that a refresh would fail. A second
     * session on the same connection looks for it by id, since a query would also apply the enabled filters.
     */
    private boolean isHidden(Loaded each) {
        EntityPersister persister = each.persister();
        if (!persister.hasWhereRestrictions() && persister.getSoftDeleteMapping() == null) {
            return false;
        }
        Session parent = session;
        try (EntityManager second = parent.sessionWithOptions().connection().openSession()) {
            return second.find(persister.getMappedClass(), each.entry.getId(), NO_CACHE) == null;
        }
    }

    private static Predicate<Object> idsOfRow(EntityPersister persister, String table, String column, Object id) {
        if (Stream.of(persister.getPropertySpaces()).noneMatch(space -> sameName(space, table))) {
            return any -> false;
        }
        String[] key = persister.getIdentifierColumnNames();
        return key.length == 1 && sameName(key[0], column) ? own -> !surelyDiffer(own, id) : any -> true;
    }

    private static boolean surelyDiffer(Object one, Object other) {
        if (one instanceof Number first && other instanceof Number second) {
            return first.longValue() != second.longValue();
        }
        if (one instanceof String first && other instanceof String second) {
            return !first.strip().equalsIgnoreCase(second.strip());
        }
        return one instanceof UUID && other instanceof UUID && !one.equals(other);
    }

    private static boolean sameName(String one, String other) {
        return bare(one).equalsIgnoreCase(bare(other));
    }

    private static String bare(String name) {
        return StringUtils.deleteAny(StringUtils.unqualify(name), "\"`");
    }

    private record Loaded(Object entity, EntityEntry entry) {
        EntityPersister persister() {
            return entry.getPersister();
        }

        boolean hasRow() {
            return entry.isExistsInDatabase()
                    && (entry.getStatus() == Status.MANAGED || entry.getStatus() == Status.READ_ONLY);
        }

        Object @Nullable [] row(SessionImplementor session) {
            return persister().getDatabaseSnapshot(entry.getId(), session);
        }

        /** Hibernate keeps no copy of a read-only entity. */
        Object[] asLoaded() {
            Object[] state = entry.getLoadedState();
            return state == null ? persister().getValues(entity) : state;
        }

        boolean mayBeStale() {
            // Nobody else can change a row whose columns this transaction has all written.
            boolean written = entry.getLockMode() == LockMode.WRITE
                    && AnnotationUtils.findAnnotation(entity.getClass(), DynamicUpdate.class) == null;
            return persister().isMutable() && !written;
        }
    }
}
