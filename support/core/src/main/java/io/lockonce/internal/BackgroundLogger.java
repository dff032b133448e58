package io.lockonce.internal;

import java.util.Objects;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;

/**
 * A logger for code that runs on a timer's or a store's thread. An appender can block, as on a full pipe, and there it
 * would hold up every lease. So one thread of its own writes the lines, and drops them while thousands are waiting.
 */
@SuppressWarnings("serial") // Only SLF4J's base class is serializable.
public final class BackgroundLogger extends LegacyAbstractLogger {

    private static final int MAX_WAITING = 10_000;
    private static final ThreadPoolExecutor WRITER = Daemons.pool("lockonce-log", 1);

    private final Logger target;

    private BackgroundLogger(Logger target) {
        this.target = target;
        name = target.getName();
    }

    /** Returns the logger of a class. */
    public static Logger of(Class<?> owner) {
        return new BackgroundLogger(LoggerFactory.getLogger(owner));
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            String pattern,
            Object @Nullable [] arguments,
            @Nullable Throwable thrown) {
        if (WRITER.getQueue().size() < MAX_WAITING) {
            Object[] values = Objects.requireNonNullElse(arguments, new Object[0]);
            WRITER.execute(() -> target.atLevel(level).setCause(thrown).log(pattern, values));
        }
    }

    @Override
    protected String getFullyQualifiedCallerName() {
        return name;
    }

    @Override
    public boolean isTraceEnabled() {
        return target.isTraceEnabled();
    }

    @Override
    public boolean isDebugEnabled() {
        return target.isDebugEnabled();
    }

    @Override
    public boolean isInfoEnabled() {
        return target.isInfoEnabled();
    }

    @Override
    public boolean isWarnEnabled() {
        return target.isWarnEnabled();
    }

    @Override
    public boolean isErrorEnabled() {
        return target.isErrorEnabled();
    }
}
