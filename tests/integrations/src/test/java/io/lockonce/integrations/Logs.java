package io.lockonce.integrations;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.util.List;
import org.slf4j.LoggerFactory;

/** Reads what Lockonce logs. */
final class Logs {

    private Logs() {}

    /** Returns what the package logs at INFO or above while the action runs. */
    static List<ILoggingEvent> of(String packageName, Runnable action) {
        Logger logger = (Logger) LoggerFactory.getLogger(packageName);
        ListAppender<ILoggingEvent> log = new ListAppender<>();
        log.start();
        logger.setLevel(Level.INFO);
        logger.addAppender(log);
        try {
            action.run();
        } finally {
            logger.detachAppender(log);
            logger.setLevel(null);
        }
        return log.list;
    }
}
