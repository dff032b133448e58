package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.internal.web.FunctionalRoutes;
import io.lockonce.idempotent.internal.web.Mapping;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.io.Resource;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.HandlerFunction;
import org.springframework.web.servlet.function.RequestPredicate;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerRequest;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;

/** Lists what the application serves. */
record MvcMappings(ListableBeanFactory beans) implements Mapping.Source {

    @Override
    public List<Mapping> handlers() {
        return beans.getBeansOfType(HandlerMapping.class).values().stream()
                .flatMap(MvcMappings::handlersOf)
                .toList();
    }

    private static Stream<Mapping> handlersOf(Object mapping) {
        if (mapping instanceof RequestMappingInfoHandlerMapping methods) {
            return methods.getHandlerMethods().entrySet().stream()
                    .flatMap(each -> Mapping.allOf(
                            each.getKey().getMethodsCondition().getMethods(),
                            each.getKey().getPatternValues().stream(),
                            each.getValue()));
        }
        // Spring Data REST keeps its mappings inside another.
        return mapping instanceof Iterable<?> inner
                ? StreamSupport.stream(inner.spliterator(), false).flatMap(MvcMappings::handlersOf)
                : Stream.empty();
    }

    @Override
    public List<Mapping> routes() {
        Routes routes = new Routes();
        Stream.of(beans.getBeanNamesForType(RouterFunction.class))
                .filter(name -> !name.equals("lockonceTokenEndpoint"))
                .forEach(name -> ((RouterFunction<?>) beans.getBean(name)).accept(routes));
        return routes.found();
    }

    private static final class Routes extends FunctionalRoutes implements RouterFunctions.Visitor {

        @Override
        public void startNested(RequestPredicate predicate) {
            enter(predicate);
        }

        @Override
        public void endNested(RequestPredicate predicate) {
            leave();
        }

        @Override
        public void route(RequestPredicate predicate, HandlerFunction<?> handler) {
            add(predicate);
        }

        @Override
        public void resources(Function<ServerRequest, Optional<Resource>> lookUp) {}

        @Override
        public void attributes(Map<String, Object> attributes) {}

        @Override
        public void unknown(RouterFunction<?> router) {}
    }
}
