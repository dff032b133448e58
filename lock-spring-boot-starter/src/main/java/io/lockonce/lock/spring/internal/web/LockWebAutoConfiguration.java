package io.lockonce.lock.spring.internal.web;

import io.lockonce.lock.spring.LockAutoConfiguration;
import io.lockonce.support.text.UserMessages;
import io.lockonce.support.web.RefusalConfiguration;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.ProblemDetail;

/** Sets up the HTTP responses for lock errors. */
@AutoConfiguration(after = LockAutoConfiguration.class)
@ConditionalOnClass(ProblemDetail.class)
@ConditionalOnWebApplication
@Import(RefusalConfiguration.class)
final class LockWebAutoConfiguration {

    @Bean
    LockRefusals lockonceLockRefusals(BeanFactory beans) {
        return new LockRefusals(UserMessages.of(beans));
    }
}
