package io.lockonce.idempotent.internal.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyResultUnavailableException;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.result.graph.GraphCodecs;
import io.lockonce.idempotent.internal.result.graph.ResultTooLargeException;
import io.lockonce.idempotent.internal.result.graph.UnstorableResultException;
import io.lockonce.internal.Keys;
import io.lockonce.internal.Stages;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ConcurrentLruCache;

/** Stores results and gives them back. A call that has run is completed whatever goes wrong here. */
public final class ResultFormats {

    private static final Logger log = LoggerFactory.getLogger(ResultFormats.class);

    private final ResultCodec json;
    private final GraphCodecs graphs;
    private final int maxBytes;
    private final ResultEncryption encryption;

    /** The template asks for a format at each call, and a format is slow to make. */
    private final ConcurrentLruCache<Operation, ValueFormat> formats;

    private record Operation(ResolvableType declared, Class<?> owner) {}

    private interface Reader {
        @Nullable
        Object read(StoredResult stored) throws Exception;
    }

    /** What {@link #decode} returns for a recorded exception, which is to be thrown. */
    public record Thrown(Throwable exception) {}

    ResultFormats(ResultCodec json, GraphCodecs graphs, int maxBytes, ResultEncryption encryption) {
        this.encryption = encryption;
        formats = new ConcurrentLruCache<>(1024, key -> new ValueFormat(json, graphs, key.declared(), key.owner()));
        this.graphs = graphs;
        this.json = json;
        this.maxBytes = maxBytes;
    }

    /** Returns a plain JSON reader, which is the application's own codec if it has one. */
    public ResultCodec json() {
        return json;
    }

    /** Returns the size of the largest result that is stored. */
    public int maxBytes() {
        return maxBytes;
    }

    /**
     * Returns the format for a declared type.
     *
     * @param owner the class of the annotated bean, or of the work that the template was given
     */
    public ResultFormat format(ResolvableType declared, Class<?> owner) {
        return formats.get(new Operation(declared, owner));
    }

    /**
     * Fails start-up if no result of a method's declared type could be kept.
     *
     * @param rendered whether the method is a synchronous handler, whose response is stored in place of its value
     */
    public void check(
            AdvisedMethod method, Class<? extends Annotation> annotation, ResolvableType declared, boolean rendered) {
        ValueFormat format = formats.get(new Operation(declared, method.beanClass()));
        if (format.isStream()) {
            throw method.refuse(
                    annotation, "returns a stream, which cannot be replayed.", "Return the data, or where to get it.");
        }
        UnstorableResultException refusal = rendered ? null : format.refusal();
        if (refusal != null) {
            throw method.refuse(
                    annotation, "has a result that cannot be replayed: it " + refusal.problem() + ".", refusal.cure());
        }
    }

    /** Throws an {@link IllegalArgumentException} if no exception of one of these classes could be replayed. */
    public void checkRecordFor(List<Class<? extends Throwable>> listed) {
        listed.forEach(thrownFormat(listed)::check);
    }

    /** Returns the format for a step's result, or throws an {@link IllegalStateException} if none could be kept. */
    public ResultFormat formatOfStep(String step, Class<?> type, Class<?> owner) {
        ValueFormat format = formats.get(new Operation(ResolvableType.forClass(type), owner));
        UnstorableResultException refusal = format.refusal();
        String problem;
        if (format.isStream() || AsyncTypes.isAsyncType(type)) {
            problem = "is a stream or a future. Return the data.";
        } else if (refusal != null) {
            problem = refusal.problem() + ". " + refusal.cure();
        } else if (!(json instanceof DefaultCodec) && type.getTypeParameters().length > 0) {
            problem = "has type arguments, which your ResultCodec would not be told. Wrap it in a record.";
        } else {
            return format;
        }
        throw new IllegalStateException(
                "The result of step " + Keys.quote(step) + " cannot be replayed: it " + problem);
    }

    /** Throws if the result holds a stream that its declared type did not show. */
    public static void requireNoStream(@Nullable Object result) {
        Object value = HttpResults.unwrap(result);
        if (value != null && ValueFormat.isStream(value.getClass())) {
            throw new IllegalArgumentException("A " + value.getClass().getName() + " can be read only once");
        }
    }

    /** Returns the text for a result that the application has given to resolve an unknown outcome. */
    public String resolved(IdempotencyRequest request, @Nullable Object result) {
        Object body = HttpResults.unwrap(result);
        Class<?> type = body == null ? Object.class : body.getClass();
        ValueFormat format = new ValueFormat(json, graphs, ResolvableType.forClass(Object.class), type);
        return encode(request, () -> format.writeResolved(result));
    }

    /**
     * Returns the text for the JSON, if any, that an operator has given to resolve an unknown outcome.
     *
     * @throws IllegalArgumentException if it is too large, or is not JSON
     */
    public String resolvedByOperator(@Nullable String result) {
        if (result == null) {
            return none("an operator resolved it without a result");
        }
        if (result.getBytes(UTF_8).length > maxBytes) {
            throw new IllegalArgumentException("The result is over lockonce.idempotent.max-result-size.");
        }
        try {
            json.read(result, Object.class);
        } catch (Exception e) {
            throw new IllegalArgumentException("The result is not JSON. Text needs quotes of its own.", e);
        }
        return encryption.encrypt(
                StoredResult.of(StoredResult.Kind.VALUE, result).text());
    }

    /**
     * Returns the text to store, which says why if the result cannot be kept.
     *
     * @throws FailedResultException if the result turns out to be a failure; nothing else is thrown
     */
    public String encode(IdempotencyRequest request, ResultFormat format, @Nullable Object result) {
        return encode(request, () -> format.write(result));
    }

    /** As {@link #encode}, for an exception that the request's {@code recordFor} lists. */
    public String encodeThrown(IdempotencyRequest request, Throwable thrown) {
        return encode(request, thrownFormat(request.settings().recordFor()), Stages.unwrap(thrown));
    }

    /** Tells whether text from {@link #encode} has the result, and not why there is none. */
    public boolean hasResult(String text) {
        return !text.startsWith(StoredResult.Kind.NONE.name());
    }

    private ThrownFormat thrownFormat(List<Class<? extends Throwable>> listed) {
        return new ThrownFormat(listed, (type, owner) -> formats.get(new Operation(type, owner)));
    }

    private String encode(IdempotencyRequest request, Callable<StoredResult> writing) {
        try {
            StoredResult stored = writing.call();
            // An application's codec knows no limit, and its text is copied twice below.
            if (stored.body().length() > maxBytes) {
                throw new ResultTooLargeException();
            }
            String text = stored.text();
            if (text.length() > maxBytes / 3 && text.getBytes(UTF_8).length > maxBytes) {
                throw new ResultTooLargeException();
            }
            return encryption.encrypt(text);
        } catch (FailedResultException failed) {
            throw failed;
        } catch (ResultTooLargeException e) {
            return tooLarge(request);
        } catch (Exception | StackOverflowError | LinkageError | OutOfMemoryError e) {
            log.error("{} has a result that cannot be stored; duplicates will get an error", request, e);
            return none("its result could not be stored"
                    + (e instanceof UnstorableResultException known ? ": " + known.finding() : ""));
        }
    }

    /** Logs that a result is over the limit, and returns the text to store in its place. */
    public String tooLarge(IdempotencyRequest request) {
        log.error("{} has a result over lockonce.idempotent.max-result-size; duplicates will get an error", request);
        return none("its result was too large to store");
    }

    /** Returns a duplicate's result or a {@link Thrown}, or throws an {@link IdempotencyResultUnavailableException}. */
    public @Nullable Object decode(IdempotencyRequest request, ResultFormat format, String text) {
        return decode(request, request, format::read, text);
    }

    /** As {@link #decode}, for a step. Its error must not tell a client that the call is complete. */
    public @Nullable Object decodeStep(IdempotencyRequest request, String step, ResultFormat format, String text) {
        try {
            return decode(request, step, stored -> readOfStep(format, stored), text);
        } catch (IdempotencyResultUnavailableException e) {
            IdempotencyOutcomeUnknownException stuck = new IdempotencyOutcomeUnknownException(
                    e.getMessage() + " So the call cannot go on, and is listed as unknown."
                            + " Restore what could read that result, or resolve the step with another.");
            stuck.addSuppressed(e);
            throw stuck;
        }
    }

    /** A field that an operator has misspelt would otherwise give the later steps a null or a zero. */
    private @Nullable Object readOfStep(ResultFormat format, StoredResult stored) throws Exception {
        Object result = format.read(stored);
        if (result != null
                && json instanceof DefaultCodec
                && stored.kind() == StoredResult.Kind.VALUE
                && json.read(stored.body(), Object.class) instanceof Map<?, ?> given) {
            requireFields(given, json.read(json.write(result, result.getClass()), Object.class));
        }
        return result;
    }

    private static void requireFields(@Nullable Object given, @Nullable Object read) {
        if (given instanceof Map<?, ?> fields && read instanceof Map<?, ?> known) {
            fields.forEach((name, value) -> {
                Assert.isTrue(
                        value == null || known.containsKey(name),
                        () -> "The step's type has no field " + Keys.quote(String.valueOf(name)));
                requireFields(value, known.get(name));
            });
        }
    }

    private @Nullable Object decode(IdempotencyRequest request, Object subject, Reader reader, String text) {
        String why;
        Throwable cause = null;
        try {
            StoredResult stored = encryption.decrypt(StoredResult.parse(text));
            if (stored.kind() == StoredResult.Kind.THROWN) {
                return new Thrown(thrownFormat(request.settings().recordFor()).read(stored));
            }
            if (stored.kind() != StoredResult.Kind.NONE) {
                return reader.read(stored);
            }
            why = stored.body();
        } catch (Exception | LinkageError e) {
            why = "its result cannot be read back";
            log.error("{} has a stored result that cannot be read back", subject, e);
            cause = e;
        }
        throw new IdempotencyResultUnavailableException(
                subject + " has completed and will not run again, but " + why + ".", cause);
    }

    /** Returns the text for a call that has no result. The reason ends the sentence "It has completed, but". */
    public String none(String why) {
        return StoredResult.of(StoredResult.Kind.NONE, why).text();
    }
}
