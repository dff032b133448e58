package io.lockonce.idempotent.internal.web.flux;

import io.lockonce.idempotent.internal.web.FunctionalRoutes;
import io.lockonce.idempotent.internal.web.Mapping;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.io.Resource;
import org.springframework.web.reactive.function.server.HandlerFunction;
import org.springframework.web.reactive.function.server.RequestPredicate;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import reactor.core.publisher.Mono;

/** Lists what the application serves. */
record WebFluxMappings(ListableBeanFactory beans) implements Mapping.Source {

    @Override
    public List<Mapping> handlers() {
        return beans.getBeansOfType(RequestMappingInfoHandlerMapping.class).values().stream()
                .flatMap(mapping -> mapping.getHandlerMethods().entrySet().stream())
                .flatMap(each -> Mapping.allOf(
                        each.getKey().getMethodsCondition().getMethods(),
                        each.getKey().getPatternsCondition().getPatterns().stream()
                                .map(Object::toString),
                        each.getValue()))
                .toList();
    }

    @Override
    public List<Mapping> routes() {
        Routes routes = new Routes();
        Stream.of(beans.getBeanNamesForType(RouterFunction.class))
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
        public void resources(Function<ServerRequest, Mono<Resource>> lookUp) {}

        @Override
        public void attributes(Map<String, Object> attributes) {}

        @Override
        public void unknown(RouterFunction<?> router) {}
    }
}
