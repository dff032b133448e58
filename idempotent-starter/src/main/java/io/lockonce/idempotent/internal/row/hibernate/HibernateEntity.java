package io.lockonce.idempotent.internal.row.hibernate;

import io.lockonce.idempotent.internal.row.EntityMapping;
import io.lockonce.idempotent.internal.row.SavedCopy;
import io.lockonce.idempotent.internal.row.SqlCondition;
import io.lockonce.idempotent.internal.row.Table;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.hibernate.Filter;
import org.hibernate.LockMode;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.metamodel.mapping.EntityVersionMapping;
import org.hibernate.metamodel.mapping.JdbcMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.metamodel.mapping.SoftDeleteMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.persister.internal.SqlFragmentPredicate;
import org.hibernate.spi.NavigablePath;
import org.hibernate.sql.ast.tree.from.NamedTableReference;
import org.hibernate.sql.ast.tree.from.StandardTableGroup;
import org.hibernate.sql.ast.tree.from.TableGroup;
import org.hibernate.sql.ast.tree.from.TableReference;
import org.hibernate.sql.ast.tree.predicate.FilterPredicate;
import org.hibernate.sql.ast.tree.predicate.FilterPredicate.FilterFragmentParameter;
import org.hibernate.sql.ast.tree.predicate.FilterPredicate.FilterFragmentPredicate;
import org.hibernate.type.descriptor.WrapperOptions;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.SqlValue;
import org.springframework.util.CollectionUtils;
import org.springframework.util.ObjectUtils;

/**
 * The rules of one entity. Hibernate renders their SQL itself, so naming strategies, converters and XML mappings count
 * as they do in its own queries. {@code @TenantId} is one of its filters.
 */
final class HibernateEntity {
    private final EntityPersister persister;
    private final WrapperOptions options;
    private final @Nullable String otherMainTable;
    private final List<SqlCondition> notDeleted = new ArrayList<>();

    HibernateEntity(EntityPersister persister, Table table) {
        this.persister = persister;
        options = persister.getFactory().getWrapperOptions();
        otherMainTable = table.isNamed(mainTable(persister)) ? null : mainTable(persister);
        persister.applyWhereRestrictions(
                restriction -> notDeleted.add(new SqlCondition(((SqlFragmentPredicate) restriction).getSqlFragment())),
                tableGroup(),
                true,
                null);
        if (persister.getSoftDeleteMapping() != null) {
            notDeleted.add(notDeleted(persister.getSoftDeleteMapping()));
        }
    }

    /** Returns the table with the entity's id, which also has its version and its tenant. */
    static String mainTable(EntityPersister persister) {
        return persister.getIdentifierTableDetails().getTableName();
    }

    /**
     * Returns the rules for one call.
     *
     * @param filters those that are enabled before the work
     * @param session gives the thread's session, if it has one
     */
    EntityMapping mapping(Map<String, Filter> filters, Supplier<Optional<SessionImplementor>> session) {
        List<SqlCondition> tenant = conditions(filters);
        Supplier<List<SqlCondition>> added = () -> session.get().map(HibernateEntity::filters).stream()
                .flatMap(enabled -> conditions(enabled).stream())
                .filter(condition -> !tenant.contains(condition))
                .toList();
        return new EntityMapping(
                otherMainTable,
                tenant,
                notDeleted,
                version(),
                added,
                () -> session.get().map(this::savedCopies).orElse(List.of()));
    }

    /** Returns the entities that the session has written in this transaction, as they were then. */
    private List<SavedCopy> savedCopies(SessionImplementor session) {
        List<SavedCopy> copies = new ArrayList<>();
        for (Map.Entry<Object, EntityEntry> loaded :
                session.getPersistenceContextInternal().reentrantSafeEntityEntries()) {
            EntityEntry entry = loaded.getValue();
            Object[] state = entry.getLoadedState();
            if (entry.getPersister().equals(persister)
                    && entry.getLockMode() == LockMode.WRITE
                    && state != null
                    && persister.getIdentifierMapping() instanceof SelectableMapping id) {
                SavedCopy copy = new SavedCopy();
                copy.put(id.getSelectionExpression(), entry.getId());
                persister.forEachAttributeMapping(attribute -> {
                    if (attribute instanceof SelectableMapping column) {
                        copy.put(column.getSelectionExpression(), state[attribute.getStateArrayPosition()]);
                    }
                });
                copies.add(copy);
            }
        }
        return copies;
    }

    static Map<String, Filter> filters(SessionImplementor session) {
        return Map.copyOf(session.getLoadQueryInfluencers().getEnabledFilters());
    }

    private List<SqlCondition> conditions(Map<String, Filter> filters) {
        List<SqlCondition> conditions = new ArrayList<>();
        persister.applyFilterRestrictions(
                enabled -> ((FilterPredicate) enabled).getFragments().forEach(each -> conditions.add(condition(each))),
                tableGroup(),
                true,
                filters,
                false,
                null);
        return conditions;
    }

    /** Replaces each named parameter, which Hibernate lists in their order, with one {@code ?} for each value. */
    private SqlCondition condition(FilterFragmentPredicate filter) {
        String sql = filter.getSqlFragment();
        List<Object> parameters = new ArrayList<>();
        for (FilterFragmentParameter named :
                Objects.requireNonNullElse(filter.getParameters(), List.<FilterFragmentParameter>of())) {
            List<?> values = values(named);
            values.forEach(value -> parameters.add(new Parameter(named.getValueMapping(), value, options)));
            sql = sql.replaceFirst(
                    Pattern.quote(":" + named.getFilterName() + "." + named.getParameterName()) + "\\b",
                    values.isEmpty() ? "NULL" : String.join(", ", Collections.nCopies(values.size(), "?")));
        }
        return new SqlCondition(sql, parameters);
    }

    private static List<?> values(FilterFragmentParameter parameter) {
        Object value = parameter.getValue();
        if (!parameter.getValueMapping().getJavaTypeDescriptor().isInstance(value)) {
            if (value instanceof Collection<?> values) {
                return values.stream().toList();
            }
            if (ObjectUtils.isArray(value)) {
                return CollectionUtils.arrayToList(value);
            }
        }
        return Collections.singletonList(value);
    }

    /** The column is a time of deletion, or else a flag whose converter knows what stands for "not deleted". */
    private SqlCondition notDeleted(SoftDeleteMapping softDelete) {
        String column = SqlCondition.ALIAS + "." + softDelete.getColumnName();
        JdbcMapping type = softDelete.getJdbcMapping();
        return type.getJdbcType().isTemporal()
                ? new SqlCondition(column + " IS NULL")
                : new SqlCondition(column + " = ?", List.of(new Parameter(type, false, options)));
    }

    private EntityMapping.@Nullable Version version() {
        EntityVersionMapping version = persister.getVersionMapping();
        if (version == null) {
            return null;
        }
        JdbcMapping type = version.getJdbcMapping();
        return new EntityMapping.Version(
                version.getSelectionExpression(),
                time -> new Parameter(type, type.getJavaTypeDescriptor().wrap(time, options), options));
    }

    /** Stands for the FROM clause of Lockonce's query, so that Hibernate qualifies columns with its alias. */
    private TableGroup tableGroup() {
        TableReference table = new NamedTableReference(mainTable(persister), SqlCondition.ALIAS) {
            /** With a table per class, an inherited filter asks for the parent's table. */
            @Override
            public TableReference getTableReference(NavigablePath path, String name, boolean resolve) {
                return this;
            }
        };
        return new StandardTableGroup(
                true,
                new NavigablePath(persister.getEntityName()),
                persister,
                null,
                table,
                null,
                persister.getFactory());
    }

    /** Binds a value as Hibernate would. */
    private record Parameter(JdbcMapping type, @Nullable Object value, WrapperOptions options) implements SqlValue {
        @Override
        @SuppressWarnings("unchecked")
        public void setValue(PreparedStatement statement, int position) throws SQLException {
            type.getJdbcValueBinder().bind(statement, type.convertToRelationalValue(value), position, options);
        }

        @Override
        public void cleanup() {}
    }
}
