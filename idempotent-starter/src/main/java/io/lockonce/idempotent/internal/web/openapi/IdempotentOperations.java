package io.lockonce.idempotent.internal.web.openapi;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import io.lockonce.idempotent.internal.advice.CoveredHandlers;
import io.lockonce.idempotent.internal.advice.CoveredPaths;
import io.lockonce.idempotent.internal.advice.Step;
import io.lockonce.idempotent.internal.web.Mapping;
import io.lockonce.support.advice.AdvisedMethod;
import io.swagger.v3.oas.models.OpenAPI;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.web.method.HandlerMethod;

/** Finds the operations of the document whose handlers are guarded, and has them described. */
record IdempotentOperations(ConfigurableListableBeanFactory beans) implements GlobalOpenApiCustomizer {

    @Override
    public void customise(OpenAPI document) {
        if (document.getPaths() == null) {
            return;
        }
        Map<String, List<Mapping>> mappings = beans.getBeanProvider(Mapping.Source.class).stream()
                .flatMap(source -> source.handlers().stream())
                .collect(Collectors.groupingBy(mapping -> CoveredPaths.operation(mapping.method(), mapping.pattern())));
        CoveredPaths paths = CoveredPaths.of(beans);
        document.getPaths()
                .forEach((pattern, item) -> item.readOperationsMap()
                        .forEach((method, operation) -> describe(
                                new OperationEditor(document, item, operation),
                                mappings.getOrDefault(CoveredPaths.operation(method.name(), pattern), List.of()),
                                paths)));
    }

    /** Handlers that differ only in a media type, a header or a parameter share one operation. */
    private void describe(OperationEditor operation, List<Mapping> handlers, @Nullable CoveredPaths paths) {
        List<Guard> guards =
                handlers.stream().flatMap(mapping -> guardsOf(mapping, paths)).toList();
        boolean allNeedKey = guards.stream().filter(Guard::required).count() == handlers.size();
        guards.forEach(guard -> operation.add(guard, guard.required() && allNeedKey));
    }

    private Stream<Guard> guardsOf(Mapping mapping, @Nullable CoveredPaths paths) {
        HandlerMethod handler = Objects.requireNonNull(mapping.handler());
        Class<?> type = handler.getBeanType();
        Method method = BridgeMethodResolver.findBridgedMethod(handler.getMethod());
        String name = CoveredPaths.operation(mapping.method(), mapping.pattern());
        if (paths != null
                && new CoveredHandlers(paths, beans).operations(type, method).contains(name)) {
            return Stream.of(Guard.of(paths.annotation(name), paths.coversAll(mapping.pattern())));
        }
        return AdvisedMethod.allOf(type, Step.ANNOTATIONS, beans).stream()
                .filter(annotated -> annotated.method().equals(method))
                .flatMap(annotated -> Stream.of(
                        annotated.annotation(Idempotent.class).map(declared -> Guard.of(declared, true)),
                        annotated.annotation(IdempotentToken.class).map(Guard::of),
                        annotated.annotation(IdempotentSubmit.class).map(Guard::of)))
                .flatMap(Optional::stream);
    }
}
