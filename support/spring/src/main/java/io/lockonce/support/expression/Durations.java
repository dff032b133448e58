package io.lockonce.support.expression;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.springframework.boot.convert.DurationStyle;

/** Reads durations as Spring Boot's properties do, and the word "forever". */
public final class Durations {

    private Durations() {}

    /** Returns the duration, or throws an {@link IllegalArgumentException} that calls it {@code what}. */
    public static Duration parse(String what, String text) {
        if (text.strip().equalsIgnoreCase("forever")) {
            return ChronoUnit.FOREVER.getDuration();
        }
        try {
            return DurationStyle.detectAndParse(text.strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    what + " is \"" + text + "\", which is not a duration. Write a whole number and one unit, such as"
                            + " 500ms, 5s, 2m, 1h or 7d, or the ISO form, such as PT1M30S.",
                    e);
        }
    }
}
