package io.lockonce.test.server;

import java.io.IOException;
import java.io.UncheckedIOException;

/** A step of a fixture that reads or writes, and whose failure can only fail the test. */
interface Io<T> {

    T run() throws IOException;

    static <T> T unchecked(Io<T> step) {
        try {
            return step.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
