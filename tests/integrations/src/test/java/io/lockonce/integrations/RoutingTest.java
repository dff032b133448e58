package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.dynamic.datasource.annotation.DS;
import com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.Idempotent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Mapper;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.annotation.Transactional;

/** Data sources that choose between a primary database and one for points. Neither writes nor leases change route. */
class RoutingTest {

    private static final Duration LEASE = Duration.ofSeconds(1);
    private static final String PRIMARY_URL = App.newH2();
    private static final String POINTS_URL = App.newH2();
    private static final DataSource PRIMARY = new DriverManagerDataSource(PRIMARY_URL, "sa", "");
    private static final DataSource POINTS = new DriverManagerDataSource(POINTS_URL, "sa", "");
    private static final ThreadLocal<String> ROUTE = new ThreadLocal<>();

    @AutoClose
    private static final App BAOMIDOU =
            Router.BAOMIDOU.app(Orders.class, Points.class).start();

    @AutoClose
    private static final App SPRING =
            Router.SPRING.app(Orders.class, Points.class).start();

    @AutoClose
    private final Background background = new Background();

    private final Effects primary = new Effects(PRIMARY);
    private final Effects points = new Effects(POINTS);
    private final String key = Runs.newKey();

    enum Router {
        BAOMIDOU,
        SPRING;

        App.Builder app(Class<?>... beans) {
            if (this == SPRING) {
                return App.of(
                        Stream.concat(Stream.of(Routes.class), Stream.of(beans)).toArray(Class<?>[]::new));
            }
            String prefix = "spring.datasource.dynamic.";
            return App.of(beans)
                    .with(Library.BAOMIDOU)
                    .set(prefix + "primary=main", prefix + "strict=true")
                    .set(prefix + "datasource.main.url=" + PRIMARY_URL, prefix + "datasource.main.username=sa")
                    .set(prefix + "datasource.points.url=" + POINTS_URL, prefix + "datasource.points.username=sa");
        }

        App running() {
            return this == SPRING ? RoutingTest.SPRING : RoutingTest.BAOMIDOU;
        }

        /** Spring's router knows nothing of the method's {@code @DS}, so its caller chooses the route. */
        String reward(App app, String key, Runnable work) {
            Supplier<String> call = () -> app.bean(Rewards.class).reward(key, work);
            return this == SPRING ? onPoints(call) : call.get();
        }

        /** Switches the route by hand. Each router looks at only one of these. */
        static <T> T onPoints(Supplier<T> work) {
            ROUTE.set("points");
            DynamicDataSourceContextHolder.push("points");
            try {
                return work.get();
            } finally {
                DynamicDataSourceContextHolder.poll();
                ROUTE.remove();
            }
        }
    }

    static class Routes {
        @Bean
        static DataSource dataSource() {
            AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return ROUTE.get();
                }
            };
            router.setDefaultTargetDataSource(PRIMARY);
            router.setTargetDataSources(Map.of("main", PRIMARY, "points", POINTS));
            return router;
        }
    }

    @TableName("effect")
    static class Effect {
        private final String name;

        Effect(String name) {
            this.name = name;
        }
    }

    @Mapper
    @DS("points")
    interface PointsMapper extends BaseMapper<Effect> {}

    static class Orders {
        @Autowired
        private Effects effects;

        /** Writes to the primary before and after the step. */
        @Idempotent(name = "place-order", key = "#key", payload = "#key")
        String place(String key, Runnable step) {
            effects.add(key + " before");
            step.run();
            effects.add(key + " after");
            return Runs.result(key);
        }
    }

    static class Points {
        @Autowired
        private Effects effects;

        @DS("points")
        public String credit(String key) {
            return effects.add(key);
        }

        @DS("points")
        @Transactional
        public String creditInTransaction(String key) {
            return effects.add(key);
        }

        @Transactional
        public String creditOnCurrentRoute(String key) {
            return effects.add(key);
        }
    }

    /** Runs just outside Spring's transaction advice, and so inside Lockonce's. */
    @Aspect
    @Order(Ordered.LOWEST_PRECEDENCE - 1)
    static class LateRouting {
        @Around("execution(* *..LateRewards.*(..))")
        Object route(ProceedingJoinPoint call) throws Throwable {
            ROUTE.set("points");
            try {
                return call.proceed();
            } finally {
                ROUTE.remove();
            }
        }
    }

    static class LateRewards {
        @Autowired
        private Effects effects;

        @Transactional
        @Idempotent(name = "late-reward", key = "#key")
        public String reward(String key) {
            return effects.add(key);
        }
    }

    @Test
    void anAspectThatRoutesTooLateFailsTheCall() {
        try (App app = Router.SPRING.app(LateRouting.class, LateRewards.class).start()) {
            assertThatThrownBy(() -> app.bean(LateRewards.class).reward(key)).hasMessageContaining("@Order(0)");
        }
        assertThat(primary.count(key)).isZero();
    }

    static class Rewards {
        @DS("points")
        @Idempotent(name = "reward", key = "#key", payload = "#key", transactional = false, waitTime = "2500ms")
        public String reward(String key, Runnable work) {
            String result = Runs.result(key);
            work.run();
            return result;
        }
    }

    /** Creates the table of records in the database for points, as its migrations would. */
    @BeforeAll
    static void migrate() {
        App.of(Orders.class).database(POINTS_URL).start().close();
    }

    @Test
    void aBeanWithItsOwnDataSourceWritesThere() {
        assertWritesToPoints(BAOMIDOU, () -> BAOMIDOU.bean(Points.class).credit(key));
    }

    @Test
    void aTransactionalBeanWithItsOwnDataSourceWritesThere() {
        assertWritesToPoints(BAOMIDOU, () -> BAOMIDOU.bean(Points.class).creditInTransaction(key));
    }

    @Test
    void aMapperWithItsOwnDataSourceWritesThere() {
        assertWritesToPoints(BAOMIDOU, () -> BAOMIDOU.bean(PointsMapper.class).insert(new Effect(key)));
    }

    @ParameterizedTest
    @EnumSource
    void aTransactionalBeanUnderASwitchedRouteWritesThere(Router router) {
        App app = router.running();

        assertWritesToPoints(
                app, () -> Router.onPoints(() -> app.bean(Points.class).creditOnCurrentRoute(key)));
    }

    @ParameterizedTest
    @EnumSource
    void aBareStatementUnderASwitchedRouteFailsTheCall(Router router) {
        App app = router.running();

        List<Throwable> causes = Causes.of(() -> app.bean(Orders.class)
                .place(key, () -> Router.onPoints(() -> app.effects().add(key))));

        assertThat(causes)
                .anySatisfy(cause -> assertThat(cause)
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("transactional = false"));
        assertThat(primary.count(key)).isZero();
        assertThat(primary.count(key + " before")).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aLeaseIsRenewedInTheDatabaseOfItsCall(Router router) {
        App.Builder builder =
                router.app(Rewards.class).set("lockonce.idempotent.lease-time=" + LEASE.toMillis() + "ms");
        try (App first = builder.start();
                App other = builder.start();
                background) {
            int inPoints = records(POINTS);
            int inPrimary = records(PRIMARY);
            CompletableFuture<String> call = background.start(() -> router.reward(first, key, background::pause));
            background.awaitPaused(1);

            // The duplicate waits for more than two leases.
            assertThatThrownBy(() -> router.reward(other, key, () -> {}))
                    .isInstanceOf(IdempotencyInProgressException.class);

            background.open();
            assertThat(call.join()).isEqualTo("run 1");
            assertThat(router.reward(other, key, () -> {})).isEqualTo("run 1");
            assertThat(records(POINTS)).isEqualTo(inPoints + 1);
            assertThat(records(PRIMARY)).isEqualTo(inPrimary);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theSchemaIsCreatedInEachDatabaseThatALeaseGoesTo(Router router) {
        new JdbcTemplate(POINTS).execute("DROP TABLE lockonce_idempotency");
        try (App app = router.app(Rewards.class).start()) {
            assertThat(router.reward(app, key, () -> {})).isEqualTo("run 1");

            assertThat(records(POINTS)).isOne();
        } finally {
            migrate();
        }
    }

    private void assertWritesToPoints(App app, Runnable step) {
        app.bean(Orders.class).place(key, step);

        assertThat(app.bean(Orders.class).place(key, step)).isEqualTo("run 1");
        assertThat(primary.count(key)).as("rows in the primary").isZero();
        assertThat(points.count(key)).isOne();
        assertThat(List.of(key + " before", key + " after")).map(primary::count).containsOnly(1);
    }

    private static int records(DataSource database) {
        return new JdbcTemplate(database).queryForObject("SELECT COUNT(*) FROM lockonce_idempotency", Integer.class);
    }
}
