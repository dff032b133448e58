package io.lockonce.support.selfcall;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.aot.AnnotatedBeanHints;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.OverridingClassLoader;
import org.springframework.core.ResolvableType;

/** Calls through {@code this} where the running JVM has no ordinary class file to read. */
class SelfCallCheckTest {

    @Retention(RetentionPolicy.RUNTIME)
    @interface Guarded {}

    static class Stock {
        @Guarded
        void deduct() {}

        void buy() {
            deduct();
        }
    }

    @Test
    void aNativeImagesBuildFails() {
        var processor = new AnnotatedBeanHints(List.of(Guarded.class)) {
            @Override
            protected void register(AdvisedMethod method, Set<ResolvableType> values, ReflectionHints hints) {}
        };
        try (var context = new GenericApplicationContext()) {
            context.registerBean("stock", Stock.class);
            context.refreshForAotProcessing(new RuntimeHints());

            assertThatThrownBy(() -> processor.processAheadOfTime(RegisteredBean.of(context.getBeanFactory(), "stock")))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("Stock.buy calls it through this");
        }
    }

    @Test
    void aClassFileOfAFutureJavaIsRead() throws Exception {
        SelfCallScan.Result result =
                scan(bytes -> ByteBuffer.wrap(bytes).putShort(6, (short) 200).array());

        assertThat(result.calls()).hasSize(1);
        assertThat(result.unread()).isEmpty();
    }

    @Test
    void aClassFileThatCannotBeReadIsNamed() throws Exception {
        SelfCallScan.Result result = scan(bytes -> Arrays.copyOf(bytes, 20));

        assertThat(result.unread()).containsExactly(Stock.class.getName());
    }

    /** Loads the class as it is, and shows the scan a changed file. */
    private static SelfCallScan.Result scan(UnaryOperator<byte[]> change) throws Exception {
        ClassLoader loader = new OverridingClassLoader(Stock.class.getClassLoader()) {
            @Override
            public InputStream getResourceAsStream(String name) {
                try (InputStream in = Objects.requireNonNull(super.getResourceAsStream(name))) {
                    byte[] bytes = in.readAllBytes();
                    return new ByteArrayInputStream(name.endsWith("Stock.class") ? change.apply(bytes) : bytes);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
        Class<?> type = loader.loadClass(Stock.class.getName());
        return new SelfCallScan().scan(type, List.of(type.getDeclaredMethod("deduct")), method -> false);
    }
}
