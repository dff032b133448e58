package io.lockonce.test.server;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A server's data, deleted when it is closed. */
record TempDirectory(Path path) implements AutoCloseable {

    TempDirectory(String name) {
        this(Io.unchecked(() -> Files.createTempDirectory("lockonce-" + name)));
    }

    @Override
    @SuppressWarnings("StreamResourceLeak") // The try closes it.
    public void close() {
        if (Files.exists(path)) {
            try (Stream<Path> files = Io.unchecked(() -> Files.walk(path))) {
                files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
            }
        }
    }
}
