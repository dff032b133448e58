package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyCallerException;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.internal.engine.IssuedTokens;
import io.lockonce.internal.Keys;
import io.lockonce.support.SetupException;
import java.util.Map;
import java.util.Optional;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpStatus;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/** Issues a token for {@code POST path/name}, if a method has declared an operation of that name. */
final class TokenEndpoint {

    private TokenEndpoint() {}

    static RouterFunction<ServerResponse> at(
            String path, IdempotencyTemplate idempotency, IssuedTokens tokens, CallerResolver callers) {
        if (!path.matches("/?[\\w.~-]+(/[\\w.~-]+)*/?")
                || path.equalsIgnoreCase("true")
                || path.equalsIgnoreCase("on")) {
            throw new SetupException(
                    "lockonce.idempotent.token.endpoint is " + Keys.quote(path) + ", which is not a path.",
                    "Set it to one such as /idempotency-tokens.");
        }
        return RouterFunctions.route()
                .POST("/" + path.replaceAll("^/|/$", "") + "/{name}", request -> {
                    String name = request.pathVariable("name");
                    Optional<Boolean> anonymous = tokens.isAnonymous(name);
                    if (anonymous.isEmpty()) {
                        return ServerResponse.notFound().build();
                    }
                    if (!anonymous.get() && callers.resolve().user() == null) {
                        throw new IdempotencyCallerException("A token for this operation needs a known user.");
                    }
                    return ServerResponse.status(HttpStatus.CREATED)
                            .cacheControl(CacheControl.noStore())
                            .body(Map.of("token", idempotency.issueToken(name)));
                })
                .build();
    }
}
