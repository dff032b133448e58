package io.lockonce.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.commonmark.node.Code;
import org.junit.jupiter.api.Test;

/** People search the troubleshooting page for the message in their log, so it must have today's wording. */
class MessagesTest {

    @Test
    void everyQuotedMessageIsInTheProduct() throws IOException {
        Page page = Page.read(Repository.ROOT.resolve("docs/troubleshooting.md"));
        StringBuilder sources = new StringBuilder();
        for (Path file : Repository.files(".java")) {
            if (Repository.ROOT.relativize(file).toString().matches("(support.)?[^/\\\\]+.src.main.*")) {
                sources.append(Files.readString(file));
            }
        }

        assertThat(page.rowsUnder("message")).isNotEmpty();
        assertThat(problems(page, sources.toString())).isEmpty();
    }

    @Test
    void aRewordedOneIsReported() {
        Page page = Page.of("wrong.md", """
                | message |
                | --- |
                | `Lock … was lost for good` |
                | `Lock … was mislaid` |
                """);

        assertThat(problems(page, "\"Lock \" + key + \" was lost\"\n + \" for good.\""))
                .containsExactly("wrong.md:4: no source says \"was mislaid\"");
    }

    /** A quotation has an ellipsis for each part that varies. */
    private static List<String> problems(Page page, String sources) {
        String joined = sources.replaceAll("\"\\s*\\+\\s*\"", "");
        return page.rowsUnder("message").stream()
                .flatMap(row -> Page.find(row.get(0), Code.class).stream())
                .flatMap(quote -> Stream.of(quote.getLiteral().split("…"))
                        .map(String::strip)
                        .filter(words -> !joined.contains(words))
                        .map(words -> page.problem(quote, "no source says \"" + words + "\"")))
                .toList();
    }
}
