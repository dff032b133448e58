package io.lockonce.support;

/**
 * Marks one call through {@code this} that is meant to skip the method's Lockonce annotations. Without the mark, such
 * a call stops the application from starting.
 *
 * <pre>{@code
 * DirectCall.on(this).deduct(sku);   // takes no lock and keeps no record
 * }</pre>
 */
public final class DirectCall {

    private DirectCall() {}

    /** Returns its argument. The start-up check does not look at what is done with the result. */
    public static <T> T on(T bean) {
        return bean;
    }
}
