package io.lockonce.support.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;

class MethodExpressionTest {

    @Retention(RetentionPolicy.RUNTIME)
    @interface Keyed {}

    public record OrderId(String tenant, Object number) {}

    public enum Kind {
        BOOK {
            @Override
            public String toString() {
                return "a label that may be translated";
            }
        }
    }

    interface Api {
        @Keyed
        void pay(Object id, String tenant);
    }

    static class Renamed implements Api {
        @Override
        public void pay(Object tenant, String other) {}
    }

    private final DefaultListableBeanFactory beans = new DefaultListableBeanFactory();

    @BeforeEach
    void registerBeans() {
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("test", Map.of("zone", "west")));
        beans.registerSingleton("environment", environment);
        beans.registerSingleton("region", "eu-");
    }

    static Stream<Arguments> keys() {
        return Stream.of(
                Arguments.of("#id", 42L, "42"),
                Arguments.of("#p0 + ' ' + #a1", "a ", "a  acme"),
                Arguments.of("#id + 1", 1, "2"),
                Arguments.of("'${zone}:' + #id.toString()", 1, "west:1"),
                Arguments.of("#id?.toString() ?: 'none'", null, "none"),
                Arguments.of("'kind:' + #id", Kind.BOOK, "kind:BOOK"),
                Arguments.of("#id", LocalDate.of(2030, 1, 2), "2030-01-02"),
                Arguments.of("#id", new OrderId("ann.Lee@abc.org", 7), "OrderId[tenant=ann.Lee@abc.org, number=7]"),
                Arguments.of("#id.tenant.toUpperCase() + ':' + #id.number()", new OrderId("x", 7), "X:7"),
                Arguments.of("'order:' + (#id ?: 'none')", null, "order:none"),
                Arguments.of("#id[no] + #id['no']", Map.of("no", "7"), "77"),
                Arguments.of("T(String).join('-', #id.![tenant + #this.number])", List.of(new OrderId("x", 7)), "x7"),
                Arguments.of("@region.concat(#tenant)", null, "eu-acme"),
                Arguments.of("#id", "#{T(System).exit(1)} ${x}", "#{T(System).exit(1)} ${x}"));
    }

    @ParameterizedTest
    @MethodSource("keys")
    void makesAKey(String source, Object id, String expected) {

        assertThat(parse(source).text(new Object[] {id, "acme"})).isEqualTo(expected);
    }

    static Stream<Arguments> badValues() {
        Object wrapper = new Object() {
            @Override
            public String toString() {
                return "Wrapper(" + new Renamed() + ")";
            }
        };
        return Stream.of(
                Arguments.of("#id", null, "is null"),
                Arguments.of("#id", " ", "is blank"),
                Arguments.of("'order:' + #id", null, "#id is null"),
                Arguments.of("'order:' + #id + ':' + #tenant", "", "#id is blank"),
                Arguments.of("#tenant == 'acme' ? 'a:' + #id?.tenant : 'b'", null, "is null"),
                Arguments.of("'order:%s'.formatted(#id)", null, "#id is null"),
                Arguments.of("T(String).join(':', {#tenant, #id})", null, "is null"),
                Arguments.of("#id.missing", "text", "missing"),
                Arguments.of("#id", new Renamed(), "Renamed"),
                Arguments.of("'order:' + #id", new Object(), "java.lang.Object"),
                Arguments.of("#id", wrapper, "can differ"),
                Arguments.of("'order:' + #id.toString()", new Object(), "can differ"),
                Arguments.of("T(java.util.Objects).toString(#id)", null, "#id is null"),
                Arguments.of("#id", new byte[] {1}, "byte[]"),
                Arguments.of("#id", Set.of(1, 2), "can differ"),
                Arguments.of("#id", Optional.empty(), "Optional"),
                Arguments.of("#id", new java.util.Date(0), "Date"),
                Arguments.of("#id", new OrderId("x", Set.of(1, 2)), "number"),
                Arguments.of("#id", new OrderId(null, 1), "tenant is null"));
    }

    @ParameterizedTest
    @MethodSource("badValues")
    void rejectsAValueThatWouldMakeTheWrongKey(String source, Object id, String cause) {
        MethodExpression expression = parse(source);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> expression.text(new Object[] {id, "acme"}))
                .withMessageContainingAll("Renamed.pay", source, cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'order:' + #idd        | no parameter #idd
            "#tenant.concat(#idd)"  | no parameter #idd
            "#id.![#idd]"           | no parameter #idd
            "#p2"                   | no parameter #p2
            "#root.args[0]"         | no parameter #root
            "#id()"                 | no parameter #id()
            id                     | Write #id for a parameter
            "#tenant.concat(id)"    | Write #id for a parameter
            @nobody.key()          | no bean @nobody
            order:#id              | not valid SpEL
            "#{#id}"               | not valid SpEL
            """)
    void refusesAnExpressionThatCannotWork(String source, String cause) {
        assertThatThrownBy(() -> parse(source))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("Renamed.pay", cause);
    }

    @Test
    void codeCompiledWithoutParameterNamesMustUsePositions(@TempDir Path directory) throws Exception {
        Path source =
                Files.writeString(directory.resolve("Bare.java"), "class Bare { @Deprecated void pay(String id) {} }");
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()))
                .isZero();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
            Class<?> bare = loader.loadClass("Bare");
            AdvisedMethod method =
                    AdvisedMethod.allOf(bare, List.of(Deprecated.class), beans).get(0);

            assertThatThrownBy(() -> MethodExpression.forKey(method, Keyed.class, "key", "'order:' + #id"))
                    .hasMessageContaining("-parameters");
            assertThat(MethodExpression.forKey(method, Keyed.class, "key", "#p0")
                            .text(new Object[] {"7"}))
                    .isEqualTo("7");
        }
    }

    private MethodExpression parse(String source) {
        AdvisedMethod method =
                AdvisedMethod.allOf(Renamed.class, List.of(Keyed.class), beans).get(0);
        return MethodExpression.forKey(method, Keyed.class, "key", source);
    }
}
