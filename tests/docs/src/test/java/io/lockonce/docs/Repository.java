package io.lockonce.docs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The checkout that this module is in. */
final class Repository {

    /** Tests run in their module's directory. */
    static final Path ROOT = Path.of("").toAbsolutePath().getParent().getParent();

    private Repository() {}

    /** Returns the files whose names end so, leaving out hidden ones and build output. */
    static List<Path> files(String suffix) {
        return below(ROOT).filter(file -> file.toString().endsWith(suffix)).toList();
    }

    private static Stream<Path> below(Path directory) {
        try (Stream<Path> children = Files.list(directory)) {
            return children.sorted().toList().stream()
                    .filter(child -> !child.getFileName().toString().matches("target|\\..*"))
                    .flatMap(child -> Files.isDirectory(child) ? below(child) : Stream.of(child));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
