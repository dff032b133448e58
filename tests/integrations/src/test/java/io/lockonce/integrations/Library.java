package io.lockonce.integrations;

import java.util.List;
import java.util.stream.Collectors;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;

/** A group of auto-configurations. All are on the class path, but an application gets only those that it names. */
enum Library {
    CORE("io.lockonce.idempotent", "io.lockonce.support", "boot.autoconfigure"),
    LOCKS("io.lockonce.lock"),
    JDBC("boot.jdbc", "boot.transaction"),
    JPA("boot.hibernate"),
    FLYWAY("boot.flyway"),
    HEALTH("boot.health", "boot.micrometer"),
    REDIS("boot.data.redis"),
    KAFKA("boot.kafka"),
    MVC("boot.tomcat", "boot.servlet", "boot.webmvc", "boot.http.converter", "boot.jackson"),
    WEBFLUX("boot.tomcat", "boot.webflux", "boot.http.codec", "boot.jackson"),
    ACTUATOR("boot.actuate"),
    RESILIENCE4J("io.github.resilience4j"),
    BAOMIDOU("com.baomidou");

    private final List<String> packages;

    Library(String... packages) {
        this.packages = List.of(packages);
    }

    /** Returns a value for {@code spring.autoconfigure.exclude}. */
    static String autoConfigurationsOutside(List<Library> wanted) {
        return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> wanted.stream().noneMatch(library -> library.has(name)))
                .collect(Collectors.joining(","));
    }

    /** Returns the auto-configurations of both starters, as {@link #autoConfigurationsOutside} does. */
    static String lockonce() {
        return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("io.lockonce."))
                .collect(Collectors.joining(","));
    }

    private boolean has(String className) {
        String shortened = className.replace("org.springframework.", "");
        return packages.stream().anyMatch(name -> shortened.startsWith(name + "."));
    }
}
