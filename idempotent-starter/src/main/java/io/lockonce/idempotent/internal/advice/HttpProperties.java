package io.lockonce.idempotent.internal.advice;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings of handlers that are idempotent without an annotation.
 *
 * @param paths Path patterns, such as /api/**, whose POST and PATCH handlers are idempotent without an annotation.
 * @param exclude Path patterns that are left out.
 * @param required Whether a request to these paths must have the Idempotency-Key header.
 * @param anonymous Whether these paths serve callers with no known user.
 * @param transactional Whether a JDBC record commits with the handler's work. If false, it is kept under a lease.
 */
@ConfigurationProperties(HttpProperties.PREFIX)
record HttpProperties(
        @Nullable List<String> paths,
        @Nullable List<String> exclude,
        @DefaultValue("true") boolean required,
        @DefaultValue("false") boolean anonymous,
        @DefaultValue("true") boolean transactional) {

    static final String PREFIX = "lockonce.idempotent.http";
}
