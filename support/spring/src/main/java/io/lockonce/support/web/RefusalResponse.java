package io.lockonce.support.web;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.servlet.ModelAndView;

/** The response that an application's handler writes to. A 500 becomes the refusal's status before it is sent. */
final class RefusalResponse extends HttpServletResponseWrapper {

    private final Refusal refusal;

    RefusalResponse(HttpServletResponse response, Refusal refusal) {
        super(response);
        this.refusal = refusal;
    }

    /** Corrects an answer that has not been sent yet, such as a view. */
    ModelAndView finish(ModelAndView answer) {
        HttpStatusCode status = answer.getStatus();
        if (status == null) {
            correct();
        } else {
            answer.setStatus(HttpStatusCode.valueOf(inPlaceOf(status.value())));
        }
        return answer;
    }

    @Override
    public void setStatus(int status) {
        super.setStatus(inPlaceOf(status));
    }

    @Override
    public void sendError(int status) throws IOException {
        super.sendError(inPlaceOf(status));
    }

    @Override
    public void sendError(int status, String message) throws IOException {
        super.sendError(inPlaceOf(status), message);
    }

    /** The application's own {@code Retry-After} replaces the refusal's. */
    @Override
    public void addHeader(String name, String value) {
        if (HttpHeaders.RETRY_AFTER.equalsIgnoreCase(name)) {
            super.setHeader(name, value);
        } else {
            super.addHeader(name, value);
        }
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        correct();
        return super.getOutputStream();
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        correct();
        return super.getWriter();
    }

    /** A handler may have set its status on the real response, which {@code RequestContextHolder} gives it. */
    private void correct() {
        if (getStatus() == SC_INTERNAL_SERVER_ERROR) {
            setStatus(SC_INTERNAL_SERVER_ERROR);
        }
    }

    private int inPlaceOf(int status) {
        if (status != SC_INTERNAL_SERVER_ERROR) {
            return status;
        }
        if (refusal.retry() && !containsHeader(HttpHeaders.RETRY_AFTER)) {
            setHeader(HttpHeaders.RETRY_AFTER, Refusal.RETRY_SECONDS);
        }
        return refusal.status();
    }
}
