package io.lockonce.idempotent.internal.row.mybatisplus;

import com.baomidou.mybatisplus.extension.plugins.inner.InnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import io.lockonce.idempotent.internal.row.SqlCondition;
import io.lockonce.idempotent.internal.row.Table;
import java.util.Optional;

/** Asks the tenant line interceptor for its condition. Loaded only where that interceptor's jar is present. */
final class TenantLine {

    private TenantLine() {}

    /**
     * Has the interceptor rewrite a query, so that its ignored tables and a subclass's own rules count too.
     *
     * @param name the table, as the application's statements name it
     */
    static Optional<SqlCondition> condition(InnerInterceptor interceptor, Table table, String name) {
        // A table that MyBatis never reads need not be among the ignored ones.
        if (!(interceptor instanceof TenantLineInnerInterceptor tenants)
                || !table.hasColumn(tenants.getTenantLineHandler().getTenantIdColumn())) {
            return Optional.empty();
        }
        String[] rewritten = tenants.parserSingle("SELECT 1 FROM " + name + " " + SqlCondition.ALIAS, null)
                .split(SqlCondition.ALIAS + " WHERE ", 2);
        return rewritten.length < 2 ? Optional.empty() : Optional.of(new SqlCondition(rewritten[1]));
    }
}
