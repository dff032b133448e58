package io.lockonce.kotlin

import io.lockonce.idempotent.Idempotent
import io.lockonce.lock.LockHandle
import io.lockonce.lock.spring.DistributedLock
import io.lockonce.support.DirectCall
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.boot.SpringApplication
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.security.access.prepost.PreAuthorize
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity
import reactor.core.publisher.Mono
import java.util.UUID

@EnableAutoConfiguration
@EnableReactiveMethodSecurity
open class Secured {
    @PreAuthorize("permitAll()")
    @DistributedLock
    open fun token(): Mono<Long> = Mono.deferContextual { Mono.just(it.get(LockHandle::class.java).fencingToken()) }

    @PreAuthorize("permitAll()")
    @Idempotent(name = "secured", key = "#order")
    open fun charge(order: String): Mono<String> = Mono.just(UUID.randomUUID().toString())

    @PreAuthorize("permitAll()")
    @DistributedLock
    @Idempotent(name = "both", key = "#order")
    open fun both(order: String): Mono<String> = DirectCall.on(this).token().map { "receipt $it" }
}

class MethodSecurityTest {
    @Test
    fun everySubscriptionPassesThroughTheAdvice() {
        SpringApplication.run(Secured::class.java).use { context ->
            val secured = context.getBean(Secured::class.java)
            assertThat(
                secured
                    .token()
                    .repeat(3)
                    .collectList()
                    .block()!!
                    .distinct(),
            ).hasSize(4)
            assertThat(
                secured
                    .charge("1")
                    .repeat(3)
                    .collectList()
                    .block()!!
                    .distinct(),
            ).hasSize(1)
            assertThat(
                secured
                    .both("1")
                    .repeat(3)
                    .collectList()
                    .block()!!
                    .distinct(),
            ).hasSize(1)
        }
    }
}
