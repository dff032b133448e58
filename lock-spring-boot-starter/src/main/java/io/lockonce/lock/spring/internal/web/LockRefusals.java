package io.lockonce.lock.spring.internal.web;

import io.lockonce.lock.LockException;
import io.lockonce.support.text.UserMessages;
import io.lockonce.support.web.Refusal;
import java.util.Locale;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What lock errors mean over HTTP. */
record LockRefusals(UserMessages messages) implements Refusal.Source<LockException> {

    private static final Logger log = LoggerFactory.getLogger(LockRefusals.class);

    @Override
    public Class<LockException> type() {
        return LockException.class;
    }

    @Override
    public Refusal refusalOf(LockException e) {
        String code = e.messageCode();
        return switch (e.reason()) {
            case TIMED_OUT, TOO_MANY_WAITERS, HELD_BY_CALLER -> new Refusal(code, 409, "The resource is busy", true);
            case STORE_FAILED -> new Refusal(code, 503, "The lock store is unavailable", true);
            case LOST -> new Refusal(code, 500, "The lock was lost", false);
            default -> new Refusal(code, 500, "The lock was refused", false);
        };
    }

    @Override
    public void showTo(LockException e, Locale locale, boolean hideDetail) {
        e.initMessages(messages, locale);
        e.showTo(locale, hideDetail);
    }

    @Override
    public void log(LockException e) {
        if (refusalOf(e).status() < 500) {
            log.info("Refused: {}", e.getMessage());
        } else {
            log.error("A request failed because of a lock", e);
        }
    }
}
