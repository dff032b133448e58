package io.lockonce.compatibility;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Tells the release's jars, this build's and the libraries apart. */
final class Jars {

    /** Tests run in their module's directory. */
    private static final Path MODULE = Path.of("").toAbsolutePath();

    private Jars() {}

    static List<Path> release() {
        String directory = Objects.requireNonNull(
                System.getProperty("lockonce.release"), "This needs the release's jars. Run scripts/compatibility.");
        try (Stream<Path> jars = Files.list(Path.of(directory))) {
            return jars.sorted().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<Path> current() {
        return classPath().stream().filter(Jars::isProduct).toList();
    }

    /** Returns this JVM's class path, with the release in place of this build. */
    static List<Path> releaseClassPath() {
        return Stream.concat(release().stream(), classPath().stream().filter(entry -> !isProduct(entry)))
                .toList();
    }

    static List<Path> classPath() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(Path::of)
                .toList();
    }

    /** A module comes from the reactor, or from the local repository if it is not being built. */
    private static boolean isProduct(Path entry) {
        return !entry.startsWith(MODULE)
                && (entry.getParent().endsWith("target")
                        || entry.toString().contains(Path.of("/io/lockonce") + File.separator));
    }
}
