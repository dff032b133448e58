package io.lockonce.idempotent.internal.result;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.result.graph.GraphCodecs;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.core.ResolvableType;

class ResultFormatsTest {

    private static final int MAX_BYTES = 1024;

    private static final ResultCodec AS_IT_IS = new ResultCodec() {
        @Override
        public String write(Object result, Type declaredType) {
            return (String) result;
        }

        @Override
        public Object read(String json, Type declaredType) {
            return json;
        }
    };

    @Test
    void tooMuchJsonFromTheApplicationsCodecIsRefusedWithoutACopy() {
        ClassLoader loader = getClass().getClassLoader();
        ResultFormats formats = new ResultFormats(
                AS_IT_IS,
                new GraphCodecs(List.of(), loader, List.of(), List.of(), MAX_BYTES),
                MAX_BYTES,
                new ResultEncryption(Map.of(), null, loader));
        ResultFormat format = formats.format(ResolvableType.forClass(String.class), getClass());
        IdempotencyRequest request = IdempotencyRequest.ofKey("export", "1");
        String large = "1".repeat(20_000_000);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

        long before = threads.getCurrentThreadAllocatedBytes();
        String stored = formats.encode(request, format, large);

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(large.length());
        assertThat(stored).contains("too large");
    }
}
