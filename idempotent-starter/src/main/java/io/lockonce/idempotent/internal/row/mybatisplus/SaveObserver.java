package io.lockonce.idempotent.internal.row.mybatisplus;

import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import com.baomidou.mybatisplus.core.toolkit.Constants;
import io.lockonce.idempotent.internal.row.RowChangeExecutor;
import io.lockonce.idempotent.internal.row.SavedCopy;
import java.util.Map;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;

/** Reports the entities that the work of a change saves, since MyBatis keeps no note of them. It changes nothing. */
@Intercepts(
        @Signature(
                type = Executor.class,
                method = "update",
                args = {MappedStatement.class, Object.class}))
final class SaveObserver implements Interceptor {

    @Override
    public Object intercept(Invocation call) throws Throwable {
        Object rows = call.proceed();
        Object entity = call.getArgs()[1] instanceof Map<?, ?> named && named.containsKey(Constants.ENTITY)
                ? named.get(Constants.ENTITY)
                : call.getArgs()[1];
        TableInfo table = entity == null ? null : TableInfoHelper.getTableInfo(entity.getClass());
        // Only an entity that brings its version raises the row's.
        if (entity != null
                && table != null
                && rows.equals(1)
                && table.havePK()
                && table.isWithVersion()
                && table.getPropertyValue(entity, table.getVersionFieldInfo().getProperty()) != null) {
            RowChangeExecutor.noteSaved(table.getTableName(), () -> copyOf(entity, table));
        }
        return rows;
    }

    private static SavedCopy copyOf(Object entity, TableInfo table) {
        SavedCopy copy = new SavedCopy();
        copy.put(table.getKeyColumn(), table.getPropertyValue(entity, table.getKeyProperty()));
        table.getFieldList()
                .forEach(field -> copy.put(field.getColumn(), table.getPropertyValue(entity, field.getProperty())));
        return copy;
    }
}
