package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.internal.advice.Step;
import io.lockonce.idempotent.internal.engine.FailureDetectors;
import io.lockonce.idempotent.internal.engine.Observations;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sets up state machines and versions. */
@Configuration(proxyBeanMethods = false)
public final class RowConfiguration {

    RowConfiguration() {}

    @Bean
    RowChangeExecutor lockonceChanges(
            RecordStoreRegistry stores,
            FailureDetectors failures,
            Observations observations,
            ObjectProvider<EntityMapping.Finder> orms) {
        return new RowChangeExecutor(
                stores.databases(), failures, observations, orms.stream().toList());
    }

    @Bean
    StateMachineRegistry lockonceMachines(ObjectProvider<StateMachine<?>> machines, RowChangeExecutor changes) {
        return new StateMachineRegistry(machines, changes);
    }

    @Bean
    Step.Factory lockonceRowSteps() {
        return RowStep::of;
    }
}
