package io.lockonce.idempotent.internal.result;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.lockonce.idempotent.ResultCodec;
import java.lang.reflect.Type;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.ParameterizedTypeReference;

class ResultCodecTest {

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    @JsonSubTypes(@JsonSubTypes.Type(value = Paid.class, name = "paid"))
    interface Outcome {}

    record Paid(int amount) implements Outcome {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
    interface NamedByClass {}

    record Gadget() implements NamedByClass {}

    static class Wrapper<T> {
        private final long timestamp = System.nanoTime();
        private T data;

        public boolean isSuccess() {
            return data != null;
        }
    }

    static Stream<ResultCodec> codecs() {
        return Stream.of(new Jackson3Codec(), new Jackson2Codec());
    }

    @ParameterizedTest
    @MethodSource("codecs")
    void eitherJacksonReadsWhatTheOtherWrote(ResultCodec writer) throws Exception {
        Wrapper<List<Outcome>> wrapper = new Wrapper<>();
        wrapper.data = List.of(new Paid(5));
        Type wrapped = new ParameterizedTypeReference<Wrapper<List<Outcome>>>() {}.getType();
        Type list = new ParameterizedTypeReference<List<Outcome>>() {}.getType();

        for (ResultCodec reader : codecs().toList()) {
            assertThat(reader.read(writer.write(wrapper, wrapped), wrapped))
                    .usingRecursiveComparison()
                    .isEqualTo(wrapper);
            assertThat(reader.read(writer.write(wrapper.data, list), list)).isEqualTo(wrapper.data);
        }
    }

    @ParameterizedTest
    @MethodSource("codecs")
    void unknownFieldsAreIgnoredAndClassNamesAreRefused(ResultCodec codec) throws Exception {
        assertThat(codec.read("{\"@type\": \"paid\", \"gone\": 1}", Outcome.class))
                .isEqualTo(new Paid(0));
        assertThatThrownBy(() -> codec.read("{\"@class\": \"" + Gadget.class.getName() + "\"}", NamedByClass.class))
                .hasMessageContaining("denied");
    }
}
