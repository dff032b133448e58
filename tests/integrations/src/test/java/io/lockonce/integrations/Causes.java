package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Looks through the wrappers that Spring and its libraries put around an exception. */
final class Causes {

    private Causes() {}

    /** Returns what the action throws, followed by its causes. */
    static List<Throwable> of(Runnable action) {
        Throwable thrown = catchThrowable(action::run);
        assertThat(thrown).as("an exception").isNotNull();
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).toList();
    }

    /** Returns the messages of the exception that stops the application from starting, and of its causes. */
    static String ofRefusal(App.Builder application) {
        return messages(() -> application.start().close());
    }

    static String messages(Runnable action) {
        return of(action).stream().map(Throwable::getMessage).collect(Collectors.joining("\n"));
    }
}
