package io.lockonce.idempotent.internal.row.mybatisplus;

import com.baomidou.mybatisplus.core.mapper.Mapper;
import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import com.baomidou.mybatisplus.core.plugins.InterceptorIgnoreHelper;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.DynamicTableNameInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.InnerInterceptor;
import io.lockonce.idempotent.internal.row.EntityMapping;
import io.lockonce.idempotent.internal.row.SqlCondition;
import io.lockonce.idempotent.internal.row.Table;
import io.lockonce.support.SetupException;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Finds the entities of a table through their mappers, and asks the interceptors for its tenant. */
final class MyBatisPlusMappingFinder implements EntityMapping.Finder {
    /** The tenant interceptor comes in a jar of its own. */
    private static final boolean TENANT_LINE = ClassUtils.isPresent(
            "com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor",
            MyBatisPlusMappingFinder.class.getClassLoader());

    private final SingletonSupplier<List<Unit>> units;

    /** One factory's configuration, with the mappers of the tables that have been asked for. */
    private record Unit(Configuration configuration, Map<Table, List<TableMapper>> mappers) {}

    /** A mapper, by the id of one of its statements, and its entity. */
    private record TableMapper(String statement, TableInfo entity) {}

    MyBatisPlusMappingFinder(ObjectProvider<SqlSessionFactory> factories, ObjectProvider<Mapper<?>> mappers) {
        units = SingletonSupplier.of(() -> {
            // A lazy mapper is unknown to MyBatis until its bean has been created.
            mappers.forEach(created -> {});
            return factories.stream()
                    .map(factory -> new Unit(factory.getConfiguration(), new ConcurrentHashMap<>()))
                    .toList();
        });
    }

    @Override
    public List<EntityMapping> find(Table table, DataSource source, Connection connection) {
        List<EntityMapping> mappings = new ArrayList<>();
        for (Unit unit : units.obtain()) {
            if (!EntityMapping.Finder.isSame(unit.configuration.getEnvironment().getDataSource(), source)) {
                continue;
            }
            List<TableMapper> mappers = unit.mappers.computeIfAbsent(table, any -> mappers(unit.configuration, table));
            List<SqlCondition> tenant = new ArrayList<>();
            String name =
                    mappers.isEmpty() ? table.written() : mappers.get(0).entity.getTableName();
            for (InnerInterceptor interceptor : interceptors(unit.configuration)) {
                if (interceptor instanceof DynamicTableNameInnerInterceptor renamer
                        && !mappers.isEmpty()
                        && !isIgnored(mappers, InterceptorIgnoreHelper::willIgnoreDynamicTableName)) {
                    requireSameName(renamer, name);
                } else if (TENANT_LINE && !isIgnored(mappers, InterceptorIgnoreHelper::willIgnoreTenantLine)) {
                    TenantLine.condition(interceptor, table, name).ifPresent(tenant::add);
                }
            }
            mappings.add(new EntityMapping(null, tenant, List.of(), null, List::of, List::of));
            mappers.stream().map(TableMapper::entity).distinct().forEach(entity -> mappings.add(mapping(entity)));
        }
        return mappings;
    }

    private static List<TableMapper> mappers(Configuration configuration, Table table) {
        List<TableMapper> found = new ArrayList<>();
        for (Class<?> mapper : configuration.getMapperRegistry().getMappers()) {
            Class<?> type = ResolvableType.forClass(mapper).as(Mapper.class).resolveGeneric(0);
            TableInfo entity = type == null ? null : TableInfoHelper.getTableInfo(type);
            if (entity != null && table.isNamed(entity.getTableName())) {
                found.add(new TableMapper(mapper.getName() + ".updateById", entity));
            }
        }
        return found;
    }

    private static List<InnerInterceptor> interceptors(Configuration configuration) {
        return configuration.getInterceptors().stream()
                .filter(MybatisPlusInterceptor.class::isInstance)
                .flatMap(plugin -> ((MybatisPlusInterceptor) plugin).getInterceptors().stream())
                .toList();
    }

    /** An interceptor is off if the thread has switched it off, or every mapper of the table has. */
    private static boolean isIgnored(List<TableMapper> mappers, Predicate<String> ignoredBy) {
        return mappers.isEmpty()
                ? ignoredBy.test("lockonce.noMapper")
                : mappers.stream().map(TableMapper::statement).allMatch(ignoredBy);
    }

    private static void requireSameName(DynamicTableNameInnerInterceptor renamer, String table) {
        String query = "SELECT 1 FROM " + table;
        if (!renamer.changeTable(query).equals(query)) {
            throw new SetupException(
                    "MyBatis-Plus sends the statements for the table " + table
                            + " to another table, so Lockonce would change the wrong row.",
                    "Call IdempotencyTemplate with a machine or a request that names the real table.");
        }
    }

    private static EntityMapping mapping(TableInfo entity) {
        return new EntityMapping(
                null,
                List.of(),
                entity.isWithLogicDelete()
                        ? List.of(new SqlCondition(entity.getLogicDeleteSql(false, true)))
                        : List.of(),
                entity.isWithVersion()
                        ? new EntityMapping.Version(entity.getVersionFieldInfo().getColumn())
                        : null,
                List::of,
                List::of);
    }
}
