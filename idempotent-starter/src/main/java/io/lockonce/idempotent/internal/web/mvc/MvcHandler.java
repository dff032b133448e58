package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.OnDuplicate;
import io.lockonce.idempotent.internal.advice.AsyncResult;
import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.idempotent.internal.advice.Exchange;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.web.AsyncHandler;
import io.lockonce.idempotent.internal.web.MappedHandler;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.Supertypes;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.OutputStream;
import java.io.Writer;
import java.lang.annotation.Annotation;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.http.HttpEntity;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.View;

/** A synchronous Spring MVC handler method. */
final class MvcHandler extends MappedHandler {

    private static final Set<String> DIRECT_OUTPUT =
            Set.of(ServletResponse.class.getName(), OutputStream.class.getName(), Writer.class.getName());

    final ResponseRenderer renderer;
    final int maxBytes;

    /** Whether the handler can read input that no other argument shows. */
    final boolean readsRequest;

    final boolean bindsBody;

    /** Whether duplicates are rejected. The response is then not recorded, so it may be of any kind. */
    final boolean rejects;

    private MvcHandler(AdvisedMethod method, ResponseRenderer renderer, boolean rejects) {
        super(method, method.returnType().toClass());
        this.renderer = renderer;
        this.rejects = rejects;
        maxBytes = method.beans().getBean(ResultFormats.class).maxBytes();
        readsRequest = takes(ServletRequest.class) || takes(WebRequest.class);
        bindsBody = takes(HttpEntity.class)
                || method.parameters().stream().anyMatch(each -> each.hasParameterAnnotation(RequestBody.class));
    }

    static Optional<EntryPoint> recognise(
            AdvisedMethod method, Class<? extends Annotation> annotation, ResponseRenderer renderer) {

        // State machines and versions record and replay nothing, so they need no HTTP support.
        boolean replays = annotation != IdempotentTransition.class && annotation != IdempotentVersion.class;
        if (!replays || !isHandler(method)) {
            return Optional.empty();
        }
        AsyncResult async = AsyncResult.of(method);
        if (async != null) {
            return Optional.of(new AsyncHandler(method, async, ServletRequests::requestSnapshot));
        }
        Object onDuplicate =
                AnnotationUtils.getValue(method.annotation(annotation).orElseThrow(), "onDuplicate");
        MvcHandler handler = new MvcHandler(method, renderer, onDuplicate == OnDuplicate.REJECT);
        if (handler.rejects) {
            return Optional.of(handler);
        }
        Class<?> result = method.returnType().toClass();
        if (method.parameters().stream().anyMatch(each -> Supertypes.isAnyOf(each.getParameterType(), DIRECT_OUTPUT))) {
            throw method.refuse(
                    annotation,
                    "can write to the response directly, which cannot be replayed.",
                    "Return a ResponseEntity instead.");
        }
        if (handler.writesBody
                ? View.class.isAssignableFrom(result) || result == ModelAndView.class
                : result != String.class) {
            throw method.refuse(
                    annotation,
                    "renders a view from a model, which cannot be replayed.",
                    "Return a body, or the String \"redirect:...\".");
        }
        handler.requireNoLateSecurity(annotation);
        return Optional.of(handler);
    }

    /** If other code calls the handler, even during a request, that is treated as a plain call. */
    @Override
    public Exchange open(MethodInvocation call) {
        if (RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
                && current.getRequest().getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE)
                        instanceof HandlerMethod chosen
                && is(chosen)) {
            return new MvcExchange(
                    this,
                    chosen,
                    call.getArguments(),
                    current.getRequest(),
                    Objects.requireNonNull(current.getResponse()));
        }
        return super.open(call);
    }

    private boolean takes(Class<?> type) {
        return Stream.of(method.method().getParameterTypes()).anyMatch(type::isAssignableFrom);
    }
}
