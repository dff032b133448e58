package io.lockonce.idempotent.internal.web.openapi;

import io.lockonce.idempotent.OnDuplicate;
import io.lockonce.idempotent.internal.web.KeyHeader;
import io.lockonce.idempotent.internal.web.RequestSnapshot;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.PathItem;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import io.swagger.v3.oas.models.parameters.Parameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.responses.ApiResponses;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Adds to one operation what the application has not declared itself. */
record OperationEditor(OpenAPI document, PathItem item, Operation operation) {

    private static final int MAX_KEY_LENGTH = 255;

    void add(Guard guard, boolean required) {
        String header = guard.header();
        if (header != null && !declares(header)) {
            // springdoc may share one list between the operations of a handler.
            List<Parameter> parameters =
                    new ArrayList<>(Objects.requireNonNullElse(operation.getParameters(), List.of()));
            parameters.add(new HeaderParameter()
                    .name(header)
                    .required(required)
                    .description(describe(header))
                    .schema(new StringSchema().minLength(1).maxLength(MAX_KEY_LENGTH)));
            operation.setParameters(parameters);
        }
        ApiResponses responses = Objects.requireNonNullElseGet(operation.getResponses(), ApiResponses::new);
        if (guard.onDuplicate() == OnDuplicate.REPLAY) {
            responses.forEach((status, response) -> {
                if (status.startsWith("2") && response.get$ref() == null) {
                    addHeader(
                            response,
                            RequestSnapshot.REPLAYED_HEADER,
                            "Present, as true, if this repeats an earlier response.");
                }
            });
        }
        errors(guard).forEach((status, text) -> responses.putIfAbsent(status, error(status, text)));
        operation.setResponses(responses);
    }

    private static String describe(String header) {
        return header.equals(KeyHeader.KEY)
                ? "A unique value, such as a UUID. Send the same value when you repeat the request."
                : "A token that the server has issued. It is required, unless the form field " + KeyHeader.TOKEN_FIELD
                        + " has it.";
    }

    private static Map<String, String> errors(Guard guard) {
        Map<String, String> errors = new TreeMap<>();
        if (guard.keyed()) {
            errors.put("400", "The idempotency key or token is missing or invalid.");
            errors.put("422", "The idempotency key or token has been used for another request.");
        }
        if (guard.needsUser()) {
            errors.put("403", "The user is unknown.");
        }
        if (guard.onDuplicate() == OnDuplicate.REPLAY) {
            errors.put("409", "The first request is still running, or its outcome is unknown.");
            errors.put("410", "The first request has completed, but its response is gone.");
        } else {
            errors.put("409", "The request is a duplicate, or the outcome of the first is unknown.");
        }
        errors.put("503", "The idempotency store is unavailable.");
        return errors;
    }

    /** It has no content, because the application's own exception handler may write the body. */
    private static ApiResponse error(String status, String text) {
        ApiResponse response = new ApiResponse().description(text);
        if (status.equals("409") || status.equals("503")) {
            addHeader(response, "Retry-After", "The seconds to wait, if a retry can succeed.");
        }
        return response;
    }

    private static void addHeader(ApiResponse response, String name, String text) {
        if (response.getHeaders() == null
                || response.getHeaders().keySet().stream().noneMatch(name::equalsIgnoreCase)) {
            response.addHeaderObject(name, new Header().description(text).schema(new StringSchema()));
        }
    }

    private boolean declares(String header) {
        return Stream.of(item.getParameters(), operation.getParameters())
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .map(this::resolve)
                .anyMatch(parameter ->
                        "header".equals(parameter.getIn()) && header.equalsIgnoreCase(parameter.getName()));
    }

    private Parameter resolve(Parameter parameter) {
        String reference = parameter.get$ref();
        return reference == null
                        || document.getComponents() == null
                        || document.getComponents().getParameters() == null
                ? parameter
                : document.getComponents()
                        .getParameters()
                        .getOrDefault(reference.substring(reference.lastIndexOf('/') + 1), parameter);
    }
}
