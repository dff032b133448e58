package io.lockonce.idempotent.internal.result;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;

/** The default codec on Spring Boot 4. */
public final class Jackson3Codec implements DefaultCodec {

    private final JsonMapper mapper = JsonMapper.builder()
            .findAndAddModules()
            .changeDefaultVisibility(visible -> visible.withFieldVisibility(JsonAutoDetect.Visibility.ANY))
            .polymorphicTypeValidator(BasicPolymorphicTypeValidator.builder().build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS)
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .build();

    @Override
    public String write(@Nullable Object result, Type declaredType) {
        JavaType declared = mapper.constructType(declaredType);
        if (result == null || !declared.hasGenericTypes()) {
            return mapper.writeValueAsString(result);
        }
        // Jackson writes the type ids of parts only if it is given the type arguments, and a subclass's fields only if
        // it is given the subclass.
        JavaType type = declared.isContainerType()
                ? declared
                : mapper.getTypeFactory().constructSpecializedType(declared, result.getClass());
        return mapper.writerFor(type).writeValueAsString(result);
    }

    @Override
    public @Nullable Object read(String json, Type declaredType) {
        return mapper.readValue(json, mapper.constructType(declaredType));
    }
}
