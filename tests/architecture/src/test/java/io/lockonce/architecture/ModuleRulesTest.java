package io.lockonce.architecture;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

class ModuleRulesTest {

    private static final List<String> JDK = List.of("java..", "javax..", "org.slf4j..", "org.jspecify..");
    private static final List<String> CORE_SUPPORT = List.of("io.lockonce.internal");
    private static final List<String> REDIS_SUPPORT = List.of("io.lockonce.redis");
    private static final List<String> JDBC_SUPPORT = List.of("io.lockonce.jdbc");
    private static final List<String> CORE = List.of(
            "io.lockonce.lock",
            "io.lockonce.lock.spi",
            "io.lockonce.lock.engine",
            "io.lockonce.lock.leader",
            "io.lockonce.lock.internal..",
            "io.lockonce.lock.local");
    private static final List<String> REDIS = List.of("io.lockonce.lock.redis", "io.lockonce.lock.redisson");
    private static final List<String> REDIS_CLIENTS = List.of(
            "io.lettuce..",
            "io.netty..",
            "redis.clients..",
            "org.redisson..",
            "org.springframework.data.redis..",
            "org.springframework.core..",
            "org.springframework.util..");
    private static final List<String> ZOOKEEPER = List.of("io.lockonce.lock.zookeeper");
    private static final List<String> ETCD = List.of("io.lockonce.lock.etcd");
    private static final List<String> ETCD_SET_UP = List.of("io.lockonce.lock.etcd.spring");
    private static final List<String> SUPPORT = List.of("io.lockonce.support..");
    private static final List<String> JDBC = List.of("io.lockonce.lock.jdbc");
    private static final String LOCK_STARTER = "io.lockonce.lock.spring.internal.";
    private static final String IDEMPOTENCY = "io.lockonce.idempotent.internal.";
    private static final List<String> BROKER_CLIENTS =
            List.of("org.apache.kafka..", "org.apache.rocketmq..", "com.rabbitmq..", "jakarta.jms..");
    private static final List<String> REACTOR = List.of("reactor..", "org.reactivestreams");
    private static final List<String> OPENAPI = List.of("org.springdoc..", "io.swagger..");
    private static final List<String> SPRING = List.of("org.springframework..", "org.aopalliance..");

    @Test
    void coreSupportNeedsOnlyTheJdk() {
        mayUseOnly(CORE_SUPPORT, List.of());
    }

    @Test
    void redisSupportKnowsNothingOfLocks() {
        mayUseOnly(REDIS_SUPPORT, List.of(CORE_SUPPORT, REDIS_CLIENTS));
    }

    @Test
    void jdbcSupportKnowsNothingOfLocks() {
        mayUseOnly(JDBC_SUPPORT, List.of(CORE_SUPPORT, SPRING, List.of("com.zaxxer.hikari..")));
    }

    @Test
    void theCoreNeedsNoFramework() {
        mayUseOnly(CORE, List.of(CORE_SUPPORT));
    }

    @Test
    void aPackageOfTheEngineUsesNoneAboveIt() {
        List<String> bottomUp = Stream.of("request", "queue", "store", "lease", "acquisition", "keys", "ownership")
                .map("io.lockonce.lock.internal."::concat)
                .toList();
        for (int i = 0; i < bottomUp.size(); i++) {
            mayUseOnly(
                    List.of(bottomUp.get(i)),
                    List.of(CORE_SUPPORT, List.of("io.lockonce.lock", "io.lockonce.lock.spi"), bottomUp.subList(0, i)));
        }
    }

    @Test
    void theRedisBackendUsesTheCoreAndRedisClients() {
        mayUseOnly(REDIS, List.of(CORE, CORE_SUPPORT, REDIS_SUPPORT, REDIS_CLIENTS));
    }

    @Test
    void theZooKeeperBackendUsesTheCoreAndCurator() {
        mayUseOnly(ZOOKEEPER, List.of(CORE, CORE_SUPPORT, List.of("org.apache.curator..", "org.apache.zookeeper..")));
    }

    @Test
    void theEtcdBackendUsesTheCoreAndJetcdAndOnlyItsSetUpUsesSpring() {
        mayUseOnly(ETCD, List.of(CORE, CORE_SUPPORT, List.of("io.etcd..", "io.grpc..", "com.google.protobuf..")));
        mayUseOnly(ETCD_SET_UP, List.of(ETCD, CORE, CORE_SUPPORT, SPRING, List.of(LOCK_STARTER + "boot")));
    }

    @Test
    void springSupportKnowsNothingOfLocks() {
        mayUseOnly(
                SUPPORT,
                List.of(
                        REACTOR,
                        BROKER_CLIENTS,
                        SPRING,
                        List.of("jakarta.servlet.."),
                        List.of("jakarta.persistence", "org.hibernate..", "org.mybatis..", "org.apache.ibatis..")));
    }

    @Test
    void theJdbcModuleUsesTheCoreSpringAndThePool() {
        mayUseOnly(JDBC, List.of(CORE, CORE_SUPPORT, JDBC_SUPPORT, SPRING, List.of("com.zaxxer.hikari..")));
    }

    @Test
    void idempotencyUsesNoLockModule() {
        mayUseOnly(
                List.of("io.lockonce.idempotent.."),
                List.of(
                        CORE_SUPPORT,
                        REDIS_SUPPORT,
                        JDBC_SUPPORT,
                        SUPPORT,
                        SPRING,
                        REACTOR,
                        List.of("io.micrometer.."),
                        List.of("jakarta.servlet..", "jakarta.persistence..", "org.hibernate.."),
                        List.of("com.baomidou.mybatisplus..", "org.apache.ibatis.."),
                        OPENAPI,
                        List.of("tools.jackson..", "com.fasterxml.jackson..")));
    }

    @Test
    void springdocIsUsedInOnePackage() {
        noClasses()
                .that()
                .resideOutsideOfPackage(IDEMPOTENCY + "web.openapi")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(OPENAPI.toArray(String[]::new))
                .check(Product.CLASSES);
    }

    @ParameterizedTest
    @CsvSource({"org.hibernate.., hibernate", "com.baomidou.., mybatisplus"})
    void anOrmsRulesForRowsAreInOnePackageThatNothingElseUses(String library, String orm) {
        String row = "io.lockonce.idempotent.internal.row.";
        noClasses()
                .that()
                .resideInAPackage(row + ".")
                .and()
                .resideOutsideOfPackage(row + orm)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(library, row + orm)
                .check(Product.CLASSES);
    }

    @ParameterizedTest
    @ValueSource(strings = {"reactor", "result.hibernate", "store.local", "store.redis", "web.openapi"})
    void nothingElseUsesAnIntegrationOfIdempotency(String integration) {
        classes()
                .that()
                .resideInAPackage(IDEMPOTENCY + integration)
                .should()
                .onlyHaveDependentClassesThat()
                .resideInAPackage(IDEMPOTENCY + integration)
                .check(Product.CLASSES);
    }

    @Test
    void idempotencyUsesReactorOnlyInItsOwnPackageAndForTheWeb() {
        noClasses()
                .that()
                .resideInAPackage(IDEMPOTENCY + ".")
                .and()
                .resideOutsideOfPackages(IDEMPOTENCY + "reactor", IDEMPOTENCY + "web.*")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(REACTOR.toArray(String[]::new))
                .check(Product.CLASSES);
    }

    @Test
    void resultsUseHibernateInOnePackage() {
        noClasses()
                .that()
                .resideInAPackage(IDEMPOTENCY + "result..")
                .and()
                .resideOutsideOfPackage(IDEMPOTENCY + "result.hibernate")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.hibernate..", "jakarta.persistence..")
                .check(Product.CLASSES);
    }

    @Test
    void theLockStarterTouchesNoRedisDriver() {
        mayUseOnly(
                List.of("io.lockonce.lock.spring.."),
                List.of(
                        CORE_SUPPORT,
                        REDIS_SUPPORT,
                        JDBC_SUPPORT,
                        CORE,
                        REDIS,
                        ZOOKEEPER,
                        JDBC,
                        SUPPORT,
                        SPRING,
                        REACTOR,
                        List.of(
                                "org.apache.curator.framework",
                                "org.redisson.api",
                                "io.r2dbc.spi",
                                "io.micrometer..")));
    }

    @Test
    void testSupportDependsOnNoBackend() {
        mayUseOnly(
                List.of("io.lockonce.test.."),
                List.of(
                        CORE,
                        CORE_SUPPORT,
                        SPRING,
                        List.of("org.junit..", "org.assertj..", "org.awaitility..", "org.testcontainers.."),
                        List.of(
                                "org.apache.curator.test",
                                "org.apache.zookeeper.server..",
                                "org.apache.kafka..",
                                "kafka..")));
    }

    @Test
    void theStartersApiUsesNoInternalPackageOfTheirs() {
        noClasses()
                .that()
                .resideInAnyPackage("io.lockonce.idempotent", "io.lockonce.lock.spring")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.lockonce.idempotent.internal..", "io.lockonce.lock.spring.internal..")
                .check(Product.CLASSES);
    }

    @ParameterizedTest
    @ValueSource(strings = {"actuator", "backend", "cache", "metrics", "reactor", "transaction", "web"})
    void nothingElseUsesAFeatureOfTheLockStarter(String feature) {
        classes()
                .that()
                .resideInAPackage(LOCK_STARTER + feature)
                .should()
                .onlyHaveDependentClassesThat()
                .resideInAPackage(LOCK_STARTER + feature)
                .check(Product.CLASSES);
    }

    @ParameterizedTest
    @CsvSource({
        "reactor..,                            reactor",
        "io.micrometer..,                      metrics",
        "org.springframework.boot.actuate..,   actuator",
        "org.springframework.cache..,          cache",
        "org.springframework.web..,            web",
        "io.lockonce.lock.jdbc..,              backend",
        "io.lockonce.lock.redis*..,            backend",
        "io.lockonce.lock.zookeeper..,         backend"
    })
    void theLockStarterUsesALibraryInOnePackage(String library, String feature) {
        noClasses()
                .that()
                .resideInAPackage("io.lockonce.lock.spring..")
                .and()
                .resideOutsideOfPackage(LOCK_STARTER + feature)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(Product.CLASSES);
    }

    /** An {@code AnnotationAdvisor} can take its order only from {@code AdviceOrder}. */
    @Test
    void noOtherAdviceHasAnOrder() {
        noClasses()
                .that(assignableTo(Advisor.class).or(assignableTo(Advice.class)))
                .and()
                .doNotHaveSimpleName("AnnotationAdvisor")
                .should()
                .beAssignableTo(Ordered.class)
                .orShould()
                .beAnnotatedWith(Order.class)
                .check(Product.CLASSES);
        noClasses()
                .should()
                .callMethodWhere(target(name("setOrder")).and(target(owner(assignableTo(Advisor.class)))))
                .check(Product.CLASSES);
    }

    /** A new module fails this until it has a rule above, and its packages are added here. */
    @Test
    void everyClassIsInAModuleThatHasARule() {
        String[] ruled = Stream.of(
                        CORE_SUPPORT,
                        REDIS_SUPPORT,
                        JDBC_SUPPORT,
                        SUPPORT,
                        CORE,
                        REDIS,
                        ZOOKEEPER,
                        ETCD,
                        ETCD_SET_UP,
                        JDBC,
                        List.of("io.lockonce.idempotent..", "io.lockonce.lock.spring..", "io.lockonce.test.."))
                .flatMap(List::stream)
                .toArray(String[]::new);
        classes().should().resideInAnyPackage(ruled).check(Product.CLASSES);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("io.lockonce.(**)")
                .should()
                .beFreeOfCycles()
                // LockHandle.current() is a static method of the API, so it must name the class that implements it.
                .ignoreDependency(simpleName("LockHandle"), simpleName("CurrentLock"))
                .check(Product.CLASSES);
    }

    /** Which is why applications whose clocks are minutes apart still have one holder. */
    @Test
    void noLockOnAServerReadsTheApplicationsWallClock() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "io.lockonce.lock..", "io.lockonce.internal", "io.lockonce.jdbc", "io.lockonce.redis")
                .and()
                .resideOutsideOfPackage("io.lockonce.lock.local")
                .should()
                .callMethodWhere(target(nameMatching("currentTimeMillis|system(UTC|DefaultZone)")))
                .orShould()
                .callMethodWhere(target(name("now")).and(target(owner(resideInAPackage("java.time")))))
                .check(Product.CLASSES);
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(Product.CLASSES.stream().map(type -> type.getPackage()).distinct())
                .hasSizeGreaterThan(CORE.size() + CORE_SUPPORT.size())
                .allMatch(each -> each.isAnnotatedWith(NullMarked.class));
    }

    private static void mayUseOnly(List<String> module, List<List<String>> others) {
        String[] allowed = Stream.concat(Stream.of(module, JDK), others.stream())
                .flatMap(List::stream)
                .toArray(String[]::new);
        classes()
                .that()
                .resideInAnyPackage(module.toArray(String[]::new))
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(allowed)
                .check(Product.CLASSES);
    }
}
