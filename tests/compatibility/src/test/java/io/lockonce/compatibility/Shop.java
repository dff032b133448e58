package io.lockonce.compatibility;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockTemplate;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/**
 * The application that the tests drive over HTTP. The same classes run on the release's jars and on this build, so they
 * may use only the documented API that both have.
 */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import({
    Work.class,
    LoginFilter.class,
    Payments.class,
    PaymentsController.class,
    IdempotentHandlers.class,
    LocksController.class
})
class Shop {

    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }

    @Bean(destroyMethod = "shutdown")
    @ConditionalOnProperty("shop.redisson")
    RedissonClient redisson(@Value("${shop.redisson}") String address) {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + address).setConnectionMinimumIdleSize(1);
        return Redisson.create(config);
    }

    @RestController
    static class Origin {

        @PostMapping("/origin")
        String jars() {
            return jarOf(LockTemplate.class) + "\n" + jarOf(Idempotent.class);
        }

        private static String jarOf(Class<?> type) {
            return type.getProtectionDomain().getCodeSource().getLocation().toString();
        }
    }

    /** Answers with the exception's name, which stays the same where its message may change. */
    @RestControllerAdvice
    static class Refusals {

        @ExceptionHandler({IdempotencyException.class, LockException.class})
        String name(RuntimeException refusal) {
            LoggerFactory.getLogger(Shop.class).info("Refused: {}", refusal.toString());
            return refusal.getClass().getSimpleName();
        }
    }
}
