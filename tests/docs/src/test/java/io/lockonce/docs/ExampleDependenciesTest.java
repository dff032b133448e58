package io.lockonce.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.commonmark.node.FencedCodeBlock;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;

/** The examples run on this module's class path, so the dependencies that they tell readers to add must be on it. */
class ExampleDependenciesTest {

    @Test
    void theyAreThoseThatTheExamplesRunWith() throws IOException {
        String pom = Files.readString(Repository.ROOT.resolve("tests/docs/pom.xml"));
        List<String> blocks = Page.all().stream()
                .filter(page -> page.name().matches("docs.(tutorial|recipes).*"))
                .flatMap(page -> page.find(FencedCodeBlock.class).stream())
                .map(FencedCodeBlock::getLiteral)
                .toList();
        String xml = String.join("\n", blocks);

        assertThat(matches("<dependency>\\s*<groupId>.*\\s*<artifactId>(.*)<", xml))
                .isNotEmpty()
                .isSubsetOf(matches("<artifactId>(.*)<", pom));
        assertThat(matches("<groupId>io.lockonce<.*\\s*<artifactId>.*\\s*<version>(.*)<", xml))
                .containsOnly(matches("<version>(.*)<", pom).get(0));
        assertThat(matches("spring-boot-starter-parent<.*\\s*<version>(.*)<", xml))
                .containsOnly(SpringBootVersion.getVersion());
    }

    private static List<String> matches(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
