package io.lockonce.support.web;

import java.net.URI;
import java.util.Locale;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;

/**
 * What one of Lockonce's exceptions means over HTTP.
 *
 * @param code the exception's message code, which names its cause
 * @param retry whether the client is asked to try again in a second
 */
public record Refusal(String code, int status, String title, boolean retry) {

    static final String RETRY_SECONDS = "1";

    /**
     * A bean that knows the exceptions of one starter.
     *
     * @param <E> their base class
     */
    public interface Source<E extends RuntimeException> {

        /** Returns their base class. */
        Class<E> type();

        /** Returns what the exception means. */
        Refusal refusalOf(E exception);

        /** Sets the exception's text for this user. With {@code hideDetail}, that becomes its message too. */
        void showTo(E exception, Locale locale, boolean hideDetail);

        /** Logs the exception's detail, which the client does not get. */
        void log(E exception);
    }

    ResponseEntity<ProblemDetail> problem(Throwable exception) {
        ProblemDetail problem = ProblemDetail.forStatus(status);
        problem.setType(URI.create("urn:" + code.replace('.', ':')));
        problem.setTitle(title);
        problem.setDetail(exception.getLocalizedMessage());
        ResponseEntity.BodyBuilder response = ResponseEntity.status(status);
        return (retry ? response.header(HttpHeaders.RETRY_AFTER, RETRY_SECONDS) : response).body(problem);
    }
}
