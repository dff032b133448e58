package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.support.AdviceOrder;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Spring MVC handlers that complete later. */
@RestController
@Import(AsyncApi.Ledger.class)
class AsyncApi {

    private final Ledger ledger;

    static class Ledger {
        @Idempotent(name = "book", key = "#entry", transactional = false)
        Mono<String> book(String entry) {
            return Mono.just("booked " + Shop.RUNS.incrementAndGet());
        }
    }

    AsyncApi(Ledger ledger) {
        this.ledger = ledger;
    }

    /** Goes on with the call on another thread, where a lock's advice would. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static NameMatchMethodPointcutAdvisor threadHop() {
        MethodInterceptor hop = call -> Mono.defer(() -> {
                    try {
                        return (Mono<?>) call.proceed();
                    } catch (Throwable thrown) {
                        return Mono.error(thrown);
                    }
                })
                .subscribeOn(Schedulers.parallel());
        NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(hop);
        advisor.setMappedName("elsewhere");
        advisor.setOrder(AdviceOrder.LOCK);
        return advisor;
    }

    @PostMapping("/later/stage")
    @Idempotent(name = "stage", transactional = false)
    CompletableFuture<ResponseEntity<String>> stage(@RequestBody String text) {
        return CompletableFuture.supplyAsync(
                () -> ResponseEntity.status(201).header("X-Tag", "a").body(text + Shop.RUNS.incrementAndGet()));
    }

    @PostMapping("/later/mono")
    @ResponseStatus(HttpStatus.CREATED)
    @Idempotent(name = "mono", transactional = false)
    Mono<Void> elsewhere(@RequestBody String text) {
        return Mono.fromRunnable(Shop.RUNS::incrementAndGet);
    }

    @PostMapping("/later/service")
    Mono<String> service(@RequestBody String entry) {
        return Mono.just(entry).publishOn(Schedulers.parallel()).flatMap(ledger::book);
    }
}
