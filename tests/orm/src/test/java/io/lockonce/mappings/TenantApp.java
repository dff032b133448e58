package io.lockonce.mappings;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.handler.TenantLineHandler;
import com.baomidou.mybatisplus.extension.plugins.inner.DynamicTableNameInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.OptimisticLockerInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.Verdict;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.lock.LockTemplate;
import jakarta.persistence.EntityManager;
import java.util.function.Supplier;
import net.sf.jsqlparser.expression.Expression;
import net.sf.jsqlparser.expression.StringValue;
import org.apache.ibatis.session.SqlSessionFactory;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** An application with the tenants "a" and "b", under both Hibernate and MyBatis-Plus. */
public final class TenantApp implements AutoCloseable {
    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "a");

    final JdbcTemplate jdbc;
    final EntityManager entities;
    final TransactionTemplate transaction;
    final TransactionTemplate readCommitted;
    final IdempotencyTemplate idempotency;
    final LockTemplate locks;
    private final ConfigurableApplicationContext context;

    public TenantApp(String url) {
        context = new SpringApplicationBuilder(Beans.class)
                .properties(
                        "spring.application.name=shop",
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "mybatis-plus.global-config.banner=false",
                        "mybatis-plus.global-config.db-config.logic-delete-field=removed",
                        "mybatis-plus.global-config.db-config.logic-delete-value=Y",
                        "mybatis-plus.global-config.db-config.logic-not-delete-value=N",
                        "spring.datasource.url=" + url,
                        "spring.jpa.hibernate.ddl-auto=create",
                        "spring.jpa.properties.hibernate.tenant_identifier_resolver=" + Resolver.class.getName(),
                        "lockonce.lock.backend=local",
                        "lockonce.idempotent.jdbc.initialize-schema=always")
                .run();
        jdbc = context.getBean(JdbcTemplate.class);
        entities = context.getBean(EntityManager.class);
        transaction = context.getBean(TransactionTemplate.class);
        readCommitted = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
        readCommitted.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);
        idempotency = context.getBean(IdempotencyTemplate.class);
        locks = context.getBean(LockTemplate.class);
        Mappers.TABLES.forEach(table -> jdbc.execute("CREATE TABLE " + table + " (" + Mappers.COLUMNS + ")"));
        for (Class<?> type : Mappers.class.getDeclaredClasses()) {
            if (BaseMapper.class.isAssignableFrom(type)) {
                context.getBean(SqlSessionFactory.class).getConfiguration().addMapper(type);
            }
        }
    }

    @EnableAutoConfiguration
    static class Beans {
        @Bean
        MybatisPlusInterceptor interceptor() {
            MybatisPlusInterceptor interceptor = new MybatisPlusInterceptor();
            interceptor.addInnerInterceptor(new TenantLineInnerInterceptor(new Handler()));
            interceptor.addInnerInterceptor(new DynamicTableNameInnerInterceptor(
                    (sql, table) -> table.equals("ledger") && TENANT.get().equals("b") ? "ledger_b" : table));
            interceptor.addInnerInterceptor(new OptimisticLockerInnerInterceptor());
            return interceptor;
        }
    }

    public static class Resolver implements CurrentTenantIdentifierResolver<String> {
        @Override
        public String resolveCurrentTenantIdentifier() {
            return TENANT.get();
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return false;
        }

        @Override
        public boolean isRoot(String tenant) {
            return tenant.equals("root");
        }
    }

    static class Handler implements TenantLineHandler {
        @Override
        public Expression getTenantId() {
            return new StringValue(TENANT.get());
        }

        @Override
        public boolean ignoreTable(String table) {
            return table.equals("tariff");
        }
    }

    public static <T> T as(String tenant, Supplier<T> work) {
        TENANT.set(tenant);
        try {
            return work.get();
        } finally {
            TENANT.remove();
        }
    }

    static StateMachine.Builder<String> machine(String table) {
        return StateMachine.builder(table, String.class).table(table).allow("NEW", "PAID");
    }

    void addBean(Class<?> type) {
        context.getAutowireCapableBeanFactory().createBean(type);
    }

    <T> T mapper(Class<T> type) {
        return context.getBean(SqlSessionTemplate.class).getMapper(type);
    }

    Verdict pay(String table, long id) {
        return pay(table, id, () -> {});
    }

    Verdict pay(String table, long id, Runnable work) {
        return move(machine(table).build(), id, "PAID", work);
    }

    Verdict move(StateMachine<String> machine, Object id, String to, Runnable work) {
        return idempotency
                .transition(TransitionRequest.of(machine, id, to), () -> run(work))
                .verdict();
    }

    Verdict change(VersionRequest request, Runnable work) {
        return idempotency
                .change(request.versionColumn("revision"), () -> run(work))
                .verdict();
    }

    /** Pays inside a change of the optimistic lock's own column, as a method with both annotations does. */
    void payInside(VersionRequest request, String table, long id, Runnable work) {
        idempotency.change(request.versionColumn("lock_version"), () -> pay(table, id, work));
    }

    /** Reads past both ORMs. */
    String read(String table, long id, String expression) {
        return jdbc.queryForObject("SELECT " + expression + " FROM " + table + " WHERE id = ?", String.class, id);
    }

    private static boolean run(Runnable work) {
        work.run();
        return true;
    }

    @Override
    public void close() {
        context.close();
    }
}
