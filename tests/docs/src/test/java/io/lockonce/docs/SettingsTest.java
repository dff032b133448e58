package io.lockonce.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.commonmark.ext.gfm.tables.TableCell;
import org.commonmark.node.Code;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class SettingsTest {

    private static final String NONE = "";

    @Test
    void theTablesAgreeWithTheConfigurationMetadata() throws IOException {
        Map<String, String> defaults = defaultsInMetadata();

        assertThat(defaults).containsKeys("lockonce.lock.backend", "lockonce.idempotent.store", "lockonce.redis.url");
        assertThat(problems(Page.read(Repository.ROOT.resolve("docs/settings.md")), defaults))
                .isEmpty();
    }

    @Test
    void eachKindOfDisagreementIsReported() {
        Page page = Page.of("wrong.md", """
                | property | default |
                | --- | --- |
                | `lockonce.right` | `1s` |
                | `lockonce.computed` | `jdbc` if possible |
                | `lockonce.changed` | `1s` |
                | `lockonce.unstated` | |
                | `lockonce.gone` | |
                | `lockonce.right` | `1s` |
                """);
        Map<String, String> defaults = Map.of(
                "lockonce.right",
                "1s",
                "lockonce.computed",
                NONE,
                "lockonce.changed",
                "2s",
                "lockonce.unstated",
                "true",
                "lockonce.new",
                NONE,
                "spring.other",
                NONE);

        assertThat(problems(page, defaults))
                .containsExactly(
                        "wrong.md:5: the default of lockonce.changed is `2s`",
                        "wrong.md:6: the default of lockonce.unstated is `true`",
                        "wrong.md:7: lockonce.gone is no property",
                        "wrong.md:8: lockonce.right is listed twice",
                        "wrong.md: lockonce.new has no row");
    }

    private static List<String> problems(Page page, Map<String, String> defaults) {
        List<String> problems = new ArrayList<>();
        Set<String> listed = new HashSet<>();
        for (List<TableCell> row : page.rowsUnder("property")) {
            String name = Page.text(row.get(0));
            String actual = defaults.get(name);
            if (!listed.add(name)) {
                problems.add(page.problem(row.get(0), name + " is listed twice"));
            } else if (actual == null) {
                problems.add(page.problem(row.get(0), name + " is no property"));
            } else if (!actual.equals(statedDefault(row.get(1)))) {
                String expected = actual.equals(NONE) ? "not in the metadata" : "`" + actual + "`";
                problems.add(page.problem(row.get(0), "the default of " + name + " is " + expected));
            }
        }
        defaults.keySet().stream()
                .filter(name -> name.startsWith("lockonce.") && !listed.contains(name))
                .forEach(name -> problems.add(page.name() + ": " + name + " has no row"));
        return problems;
    }

    /** A fixed default stands alone, as code. Words describe one that is worked out at start-up. */
    private static String statedDefault(TableCell cell) {
        return cell.getFirstChild() instanceof Code code && code.getNext() == null ? code.getLiteral() : NONE;
    }

    private static Map<String, String> defaultsInMetadata() throws IOException {
        Map<String, String> defaults = new TreeMap<>();
        for (Resource file : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            for (JsonNode property :
                    JsonMapper.shared().readTree(file.getContentAsByteArray()).path("properties")) {
                JsonNode value = property.path("defaultValue");
                defaults.put(
                        property.path("name").asString(), value.isValueNode() ? value.asString() : value.toString());
            }
        }
        return defaults;
    }
}
