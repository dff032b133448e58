package io.lockonce.idempotent.internal.result;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.BasicPolymorphicTypeValidator;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** The default codec on Spring Boot 3.5. It writes what {@link Jackson3Codec} reads, and the reverse. */
final class Jackson2Codec implements DefaultCodec {

    private final JsonMapper mapper = JsonMapper.builder()
            .findAndAddModules()
            .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
            .polymorphicTypeValidator(BasicPolymorphicTypeValidator.builder().build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS, SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
            .build();

    @Override
    public String write(@Nullable Object result, Type declaredType) throws IOException {
        JavaType declared = mapper.constructType(declaredType);
        if (result == null || !declared.hasGenericTypes()) {
            return mapper.writeValueAsString(result);
        }
        JavaType type = declared.isContainerType()
                ? declared
                : mapper.getTypeFactory().constructSpecializedType(declared, result.getClass());
        return mapper.writerFor(type).writeValueAsString(result);
    }

    @Override
    public @Nullable Object read(String json, Type declaredType) throws IOException {
        return mapper.readValue(json, mapper.constructType(declaredType));
    }
}
