package io.lockonce.idempotent.internal.web;

import static io.lockonce.support.web.Problems.problem;

import io.lockonce.idempotent.ConflictingTransitionException;
import io.lockonce.idempotent.EarlyTransitionException;
import io.lockonce.idempotent.IdempotencyCallerException;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyResultUnavailableException;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.MissingRowException;
import io.lockonce.idempotent.VersionConflictException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;

/** Answers idempotency errors with problem details. It comes last, so that any handler of the application's wins. */
@ControllerAdvice
@Order(Ordered.LOWEST_PRECEDENCE)
public final class ProblemHandlers {

    private static final Logger log = LoggerFactory.getLogger(ProblemHandlers.class);

    @ExceptionHandler
    ResponseEntity<ProblemDetail> badKey(IdempotencyKeyException e) {
        return problem(400, "The idempotency key or token is missing or invalid", e.getMessage(), false);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> unknownUser(IdempotencyCallerException e) {
        log.debug("Refused: {}", e.getMessage());
        return problem(403, "The user is unknown", "This operation needs a signed-in user or a session.", false);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> inProgress(IdempotencyInProgressException e) {
        return problem(409, "The first request is still running", e.getMessage(), true);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> outcomeUnknown(IdempotencyOutcomeUnknownException e) {
        log.warn("Refused: {}", e.getMessage());
        return problem(409, "The outcome of the request is unknown", e.getMessage(), false);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> noResult(IdempotencyResultUnavailableException e) {
        log.warn("A duplicate could not be given its result", e);
        return problem(410, "The first request has completed, but its response is gone", e.getMessage(), false);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> conflict(IdempotencyConflictException e) {
        return problem(422, "The idempotency key has been used for another request", e.getMessage(), false);
    }

    // The next four exceptions' messages name tables and states, which clients must not see.

    @ExceptionHandler
    ResponseEntity<ProblemDetail> early(EarlyTransitionException e) {
        log.debug("Refused: {}", e.getMessage());
        return problem(409, "The change has come too early", "Other changes must come first.", true);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> wrongState(ConflictingTransitionException e) {
        log.warn("Refused: {}", e.getMessage());
        return problem(409, "The change conflicts with the current state", "It can no longer be made.", false);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> wrongVersion(VersionConflictException e) {
        String detail = "Version " + e.expected() + " was expected, but it is " + e.actual() + ".";
        return problem(409, "The version has changed", detail, false);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> missing(MissingRowException e) {
        log.debug("Refused: {}", e.getMessage());
        return problem(404, "Not found", "What the request would change does not exist.", false);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> storeDown(IdempotencyStoreException e) {
        log.error("A request was refused because the idempotency store failed", e);
        return problem(503, "The idempotency store is unavailable", "Send the same request again later.", true);
    }
}
