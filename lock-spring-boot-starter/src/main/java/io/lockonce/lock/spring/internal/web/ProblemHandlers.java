package io.lockonce.lock.spring.internal.web;

import static io.lockonce.support.web.Problems.problem;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockTimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;

/**
 * Answers lock errors with problem details. Their messages name keys, hosts and holders, so they go only to the log. It
 * has the lowest precedence, so that the application's own handlers win.
 */
@ControllerAdvice
@Order(Ordered.LOWEST_PRECEDENCE)
final class ProblemHandlers {

    private static final Logger log = LoggerFactory.getLogger(ProblemHandlers.class);

    @ExceptionHandler(LockException.class)
    ResponseEntity<ProblemDetail> answer(Exception e) throws Exception {
        if (e instanceof LockTimeoutException) {
            log.info("Refused: {}", e.getMessage());
            return problem(409, "The resource is busy", "Another request is using it. Try again shortly.", true);
        } else if (!(e instanceof LockException)) {
            // Spring also matches causes. Leave a wrapped lock error to the handler of the outer exception.
            throw e;
        }
        log.error("A request failed because of a lock", e);
        if (e instanceof LockBackendException) {
            return problem(503, "The lock store is unavailable", "Try again later.", true);
        }
        return e instanceof LockLostException
                ? problem(500, "The lock was lost", "The request may have had some of its effects.", false)
                : problem(500, "The lock was refused", "The request could not be completed.", false);
    }
}
