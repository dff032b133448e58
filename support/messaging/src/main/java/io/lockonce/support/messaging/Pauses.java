package io.lockonce.support.messaging;

import java.util.function.BooleanSupplier;

/** Pauses a consumer's thread without holding up a shutdown. */
public final class Pauses {

    private static final long STOP_CHECK_MILLIS = 50;

    private Pauses() {}

    /** Returns false if the pause was cut short, by an interrupt or because the consumer is stopping. */
    public static boolean sleep(long millis, BooleanSupplier stopping) {
        try {
            for (long left = millis; !stopping.getAsBoolean(); left -= STOP_CHECK_MILLIS) {
                if (left <= 0) {
                    return true;
                }
                Thread.sleep(Math.min(left, STOP_CHECK_MILLIS));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return false;
    }
}
