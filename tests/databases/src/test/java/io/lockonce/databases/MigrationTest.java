package io.lockonce.databases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.jdbc.Fence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.flyway.autoconfigure.FlywayMigrationStrategy;
import org.springframework.core.io.ClassPathResource;

/** Flyway and Liquibase run the DDL as it is: the files in the jars, and what the error for a missing table prints. */
@ExtendWith(Server.Shutdown.class)
class MigrationTest {

    private static final Pattern SCRIPT = Pattern.compile("(--liquibase.*\\n.*\\n\\s*)?(CREATE [^;]+;\\s*)+");

    static {
        // Liquibase would report its use to its makers.
        System.setProperty("liquibase.analytics.enabled", "false");
    }

    @TempDir
    private Path folder;

    private final StringBuilder changelog = new StringBuilder("databaseChangeLog:\n");
    private int migrations;

    /** Without a baseline, Flyway looks for stored routines, and the tests' MariaDB has no table for those. */
    static class BaselineFirst implements FlywayMigrationStrategy {

        @Override
        public void migrate(Flyway flyway) {
            flyway.baseline();
            flyway.migrate();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "flyway, POSTGRES, postgresql",
        "flyway, MARIADB, mysql",
        "flyway, H2, h2",
        "liquibase, POSTGRES, postgresql",
        "liquibase, MARIADB, mysql",
        "liquibase, H2, h2"
    })
    void theFilesInTheJarsAreMigrations(String tool, Server server, String platform) throws IOException {
        for (String start : List.of("lock/jdbc/schema-", "lock/jdbc/fence-schema-", "idempotent/schema-")) {
            String file = "io/lockonce/" + start + platform + ".sql";
            if (tool.equals("flyway")) {
                add(new ClassPathResource(file).getContentAsString(UTF_8));
            } else {
                log("changeSet: {id: " + start + ", author: lockonce, changes: [sqlFile: {path: " + file + "}]}");
            }
        }

        try (App app = app(tool, server.newDatabase()).start()) {
            assertWorks(app);
            app.locks()
                    .execute(
                            "stock",
                            lock -> app.transaction().execute(transaction -> {
                                app.bean(Fence.class).check(lock);
                                return true;
                            }));
        }
    }

    @ParameterizedTest
    @CsvSource({"flyway, POSTGRES", "liquibase, MARIADB"})
    void theErrorForAMissingTablePrintsTheMigrationThatCuresIt(String tool, Server server) throws IOException {
        String url = server.newDatabase();
        add("CREATE TABLE orders (id INT);");
        Supplier<App> app = () -> app(tool, url)
                .set("lockonce.idempotent.jdbc.schema=by-" + tool, "lockonce.idempotent.jdbc.table=order")
                .set("lockonce.lock.jdbc.table=select");

        for (String otherStore : List.of("lockonce.lock.backend=local", "lockonce.idempotent.store=local")) {
            String message = app.get().set(otherStore).failure();
            assertThat(message.toLowerCase(Locale.ROOT)).contains(tool).doesNotContain("initialize-schema");
            Matcher script = SCRIPT.matcher(message);
            assertThat(script.find()).as(message).isTrue();
            add(script.group());
        }

        try (App cured = app.get().start()) {
            assertWorks(cured);
        }
    }

    @ParameterizedTest
    @CsvSource({"flyway, POSTGRES", "liquibase, MARIADB"})
    void theCureForNoLockStoreLeavesTheTablesToTheTool(String tool, Server server) throws IOException {
        String url = server.newDatabase();
        add("CREATE TABLE orders (id INT);");
        Supplier<App> app = () -> app(tool, url).set("lockonce.idempotent.store=local");

        String message = app.get().set("lockonce.lock.backend=").failure();
        assertThat(message.toLowerCase(Locale.ROOT))
                .contains("lockonce.lock.backend=jdbc", tool)
                .doesNotContain("initialize-schema");
        Matcher script = SCRIPT.matcher(message);
        assertThat(script.find()).as(message).isTrue();
        add(script.group());

        try (App cured = app.get().start()) {
            assertWorks(cured);
        }
    }

    @Test
    void withNoToolTheErrorGivesTheSetting() {
        App app = App.of(App.Work.class)
                .on(Server.POSTGRES.newDatabase())
                .set("lockonce.idempotent.jdbc.initialize-schema=embedded");

        assertThat(app.failure())
                .contains("lockonce.idempotent.jdbc.initialize-schema=always")
                .doesNotContain("Flyway", "Liquibase");
        assertThat(App.of(App.Work.class)
                        .on(Server.POSTGRES.newDatabase())
                        .set("lockonce.lock.backend=", "lockonce.lock.jdbc.initialize-schema=embedded")
                        .failure())
                .contains("lockonce.lock.backend=jdbc", "lockonce.lock.jdbc.initialize-schema=always");
    }

    private static void assertWorks(App app) {
        assertThat(app.work().locked("a", () -> {})).isNotEmpty();
        assertThat(app.work().once("a", () -> {})).isEqualTo(app.work().once("a", () -> {}));
    }

    private void add(String script) throws IOException {
        String name = "V" + ++migrations + "__step.sql";
        Files.writeString(folder.resolve(name), script);
        log("include: {file: " + name + ", relativeToChangelogFile: true}");
    }

    private void log(String entry) throws IOException {
        changelog.append("  - " + entry + "\n");
        Files.writeString(folder.resolve("changelog.yaml"), changelog);
    }

    private App app(String tool, String url) {
        return App.of(App.Work.class, BaselineFirst.class)
                .on(url)
                .with(tool)
                .set("lockonce.lock.jdbc.initialize-schema=never", "lockonce.idempotent.jdbc.initialize-schema=never")
                .set("spring.flyway.locations=filesystem:" + folder, "spring.flyway.baseline-version=0")
                .set("spring.liquibase.change-log=file:" + folder.resolve("changelog.yaml"))
                .set("spring.liquibase.analytics-enabled=false");
    }
}
