package io.lockonce.support.web;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.util.InvalidMimeTypeException;
import org.springframework.util.MimeTypeUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.util.DisconnectedClientHelper;

/** Recognises Lockonce's exceptions as they leave a handler, and prepares them for the code that will answer. */
final class Refusals {

    private static final Set<Class<?>> CATCH_ALL = Set.of(Throwable.class, Exception.class, RuntimeException.class);
    private static final int MAX_WRAPPERS = 10;

    private final ApplicationContext context;
    private final ExceptionHandlerIndex handlers;

    Refusals(ApplicationContext context) {
        this.context = context;
        handlers = new ExceptionHandlerIndex(context);
    }

    /**
     * One request's refusal.
     *
     * @param exception Lockonce's own
     * @param forHandlers what the application's handlers get, which is a wrapper only if one of them asks for that
     * @param hasHandler whether an {@code @ExceptionHandler} of the application matches
     * @param named whether that names Lockonce's exception, so that its status stands whatever it is
     */
    record Refused(
            Refusal refusal, RuntimeException exception, Throwable forHandlers, boolean hasHandler, boolean named) {

        /**
         * Tells whether Spring has left the response untouched, which would send an empty 200. It does so if a handler
         * rethrows an exception that was caused by a store's "connection reset", as if the client had gone.
         */
        boolean wasDropped(int status, @Nullable Object contentType) {
            return hasHandler
                    && status == HttpStatus.OK.value()
                    && contentType == null
                    && DisconnectedClientHelper.isClientDisconnectedException(forHandlers);
        }
    }

    /**
     * Returns null unless the exception is Lockonce's.
     *
     * @param handler the one that Spring has chosen for the request
     * @param accept the request's {@code Accept} header
     */
    @Nullable
    Refused prepare(Throwable thrown, @Nullable Object handler, @Nullable String accept, Supplier<Locale> locale) {
        Throwable cause = unwrap(thrown);
        for (Refusal.Source<?> source : context.getBeanProvider(Refusal.Source.class)) {
            if (source.type().isInstance(cause)) {
                HandlerMethod method = handler instanceof HandlerMethod chosen ? chosen : null;
                return prepare(source, thrown, method, acceptedTypes(accept), locale.get());
            }
        }
        return null;
    }

    private <E extends RuntimeException> Refused prepare(
            Refusal.Source<E> source,
            Throwable thrown,
            @Nullable HandlerMethod handler,
            List<MediaType> accepted,
            Locale locale) {
        E exception = source.type().cast(unwrap(thrown));
        // A wrapper has copied the detail into its own message, so a catch-all gets the exception without it.
        boolean wantsWrapper = handlers.typesOfHandlerFor(thrown, handler, accepted).stream()
                .anyMatch(type -> type.isInstance(thrown) && !CATCH_ALL.contains(type));
        Throwable forHandlers = wantsWrapper ? thrown : exception;
        Set<Class<? extends Throwable>> types = handlers.typesOfHandlerFor(forHandlers, handler, accepted);
        boolean named = types.stream().anyMatch(type -> type.isInstance(exception) && !CATCH_ALL.contains(type));
        if (!named) {
            source.log(exception);
        }
        // A handler that knows nothing of Lockonce is likely to send getMessage() to the client.
        source.showTo(exception, locale, !named);
        return new Refused(source.refusalOf(exception), exception, forHandlers, !types.isEmpty(), named);
    }

    /** Takes off the JDK's wrappers that say nothing of their own, such as a {@code CompletionException}. */
    private static Throwable unwrap(Throwable thrown) {
        Throwable current = thrown;
        for (int i = 0; i < MAX_WRAPPERS && current.getClass().getName().startsWith("java."); i++) {
            Throwable cause = current.getCause();
            String message = current.getMessage();
            if (cause == null || (message != null && !message.equals(cause.toString()))) {
                break;
            }
            current = cause;
        }
        return current;
    }

    private static List<MediaType> acceptedTypes(@Nullable String accept) {
        try {
            List<MediaType> types = MediaType.parseMediaTypes(accept);
            MimeTypeUtils.sortBySpecificity(types);
            return types.isEmpty() ? List.of(MediaType.ALL) : types;
        } catch (InvalidMediaTypeException | InvalidMimeTypeException e) {
            return List.of(MediaType.ALL);
        }
    }
}
