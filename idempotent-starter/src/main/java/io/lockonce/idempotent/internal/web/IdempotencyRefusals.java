package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.IdempotencyDuplicateException;
import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.support.text.UserMessages;
import io.lockonce.support.web.Refusal;
import java.util.Locale;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What idempotency errors mean over HTTP. */
public record IdempotencyRefusals(UserMessages messages) implements Refusal.Source<IdempotencyException> {

    private static final Logger log = LoggerFactory.getLogger(IdempotencyRefusals.class);

    @Override
    public Class<IdempotencyException> type() {
        return IdempotencyException.class;
    }

    @Override
    public Refusal refusalOf(IdempotencyException e) {
        String code = e.messageCode();
        return switch (e.reason()) {
            case INVALID_KEY, INVALID_TOKEN ->
                new Refusal(code, 400, "The idempotency key or token is missing or invalid", false);
            case UNKNOWN_CALLER -> new Refusal(code, 403, "The user is unknown", false);
            case MISSING_ROW -> new Refusal(code, 404, "Not found", false);
            case IN_PROGRESS -> new Refusal(code, 409, "The first request is still running", true);
            case DUPLICATE ->
                new Refusal(
                        code,
                        409,
                        "The request is a duplicate",
                        e instanceof IdempotencyDuplicateException duplicate && !duplicate.firstCallCompleted());
            case OUTCOME_UNKNOWN, LEASE_LOST -> new Refusal(code, 409, "The outcome of the request is unknown", false);
            case EARLY_TRANSITION -> new Refusal(code, 409, "The change has come too early", true);
            case CONFLICTING_TRANSITION -> new Refusal(code, 409, "The change conflicts with the current state", false);
            case VERSION_CONFLICT -> new Refusal(code, 409, "The version has changed", false);
            case RESULT_UNAVAILABLE ->
                new Refusal(code, 410, "The first request has completed, but its response is gone", false);
            case CONFLICT -> new Refusal(code, 422, "The idempotency key has been used for another request", false);
            case STORE_FAILED -> new Refusal(code, 503, "The idempotency store is unavailable", true);
            case CALLED_INSIDE_ITSELF, ROLLED_BACK, UNSUPPORTED, OTHER ->
                new Refusal(code, 500, "The request has failed", false);
        };
    }

    @Override
    public void showTo(IdempotencyException e, Locale locale, boolean hideDetail) {
        e.initMessages(messages, locale);
        e.showTo(locale, hideDetail);
    }

    @Override
    public void log(IdempotencyException e) {
        switch (e.reason()) {
            case STORE_FAILED -> log.error("A request was refused because the idempotency store failed", e);
            case CALLED_INSIDE_ITSELF, ROLLED_BACK, UNSUPPORTED, OTHER -> log.error("An idempotent call failed", e);
            case RESULT_UNAVAILABLE -> log.warn("A duplicate could not be given its result", e);
            case OUTCOME_UNKNOWN, LEASE_LOST, CONFLICTING_TRANSITION -> log.warn("Refused: {}", e.getMessage());
            default -> log.info("Refused: {}", e.getMessage());
        }
    }
}
