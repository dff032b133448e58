package io.lockonce.faults;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A worker's events as lines of a file. Each is written at once, so it survives {@code kill -9}. */
final class Journal {

    private final FileOutputStream out;

    Journal(Path file) throws IOException {
        out = new FileOutputStream(file.toFile(), true);
    }

    void write(Object... fields) {
        String line = Stream.of(fields)
                .map(String::valueOf)
                .collect(Collectors.joining(" "))
                .replace('\n', ' ');
        try {
            out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Follows a journal as it grows. */
    static final class Reader {

        private final Path file;
        private long position;

        Reader(Path file) {
            this.file = file;
        }

        /** Returns the whole lines that have come since the last call. */
        Stream<String[]> next() {
            try (InputStream in = Files.newInputStream(file)) {
                in.skipNBytes(position);
                String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
                String whole = text.substring(0, text.lastIndexOf('\n') + 1);
                position += whole.length();
                return whole.lines().map(line -> line.split(" "));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
