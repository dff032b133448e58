package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** What a client can see of a response, less what differs from node to node. */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Answer(int status, String type, String location, String body) {

    static Answer of(HttpResponse<byte[]> response) {
        String type = response.headers().firstValue("Content-Type").orElse(null);
        return new Answer(
                response.statusCode(),
                type,
                response.headers()
                        .firstValue("Location")
                        .map(location -> location.replaceFirst("^http://[^/]+", ""))
                        .orElse(null),
                "application/octet-stream".equals(type)
                        ? HexFormat.of().formatHex(response.body())
                        : new String(response.body(), StandardCharsets.UTF_8));
    }

    long number() {
        assertThat(body).as("the number in %s", this).matches("\\d+");
        return Long.parseLong(body);
    }

    /** Fails unless the call returned normally. */
    Answer succeeded() {
        assertThat(status).as("the status of %s", this).isLessThan(400);
        assertThat(body).doesNotEndWith("Exception");
        return this;
    }
}
