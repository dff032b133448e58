package io.lockonce.idempotent;

import java.util.List;
import java.util.function.IntUnaryOperator;

class LocalStepTest extends StepContract {

    @Override
    List<String> settings(IntUnaryOperator ports) {
        return List.of("spring.datasource.url=jdbc:h2:mem:local-steps", "lockonce.idempotent.store=local");
    }
}
