package io.lockonce.support.web;

import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;

/** How both starters answer an error over HTTP. */
public final class Problems {

    private Problems() {}

    /** Returns a problem detail, which with {@code retry} asks the client to try again in a second. */
    public static ResponseEntity<ProblemDetail> problem(
            int status, String title, @Nullable String detail, boolean retry) {
        ProblemDetail problem = ProblemDetail.forStatus(status);
        problem.setTitle(title);
        problem.setDetail(detail);
        ResponseEntity.BodyBuilder response = ResponseEntity.status(status);
        return (retry ? response.header(HttpHeaders.RETRY_AFTER, "1") : response).body(problem);
    }
}
