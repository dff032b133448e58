package io.lockonce.lock.spring.internal.web;

import io.lockonce.lock.spring.LockAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ProblemDetail;

/** Sets up the HTTP responses for lock errors. */
@AutoConfiguration(after = LockAutoConfiguration.class)
@ConditionalOnClass(ProblemDetail.class)
@ConditionalOnWebApplication
final class LockWebAutoConfiguration {

    @Bean
    ProblemHandlers lockonceLockProblems() {
        return new ProblemHandlers();
    }
}
