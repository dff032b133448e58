package io.lockonce.orm;

import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.OptimisticLockerInnerInterceptor;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.StateMachine;
import java.util.function.Supplier;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.annotation.Transactional;

/** Annotated methods that run what the test gives them. */
class Rows {
    @Bean
    static StateMachine<String> parcelMachine() {
        return StateMachine.builder("parcel", String.class)
                .table("parcel")
                .allow("NEW", "PACKED")
                .allow("PACKED", "SENT")
                .build();
    }

    @Bean
    static MybatisPlusInterceptor optimisticLocks() {
        MybatisPlusInterceptor interceptor = new MybatisPlusInterceptor();
        interceptor.addInnerInterceptor(new OptimisticLockerInnerInterceptor());
        return interceptor;
    }

    @IdempotentTransition(machine = "parcel", id = "#id", to = "#to")
    void move(long id, String to, Runnable work) {
        work.run();
    }

    @Transactional
    @IdempotentVersion(table = "account", id = "#id", expected = "#version")
    Account edit(long id, int version, Supplier<Account> work) {
        return work.get();
    }
}
