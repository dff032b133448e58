package io.lockonce.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.commonmark.ext.heading.anchor.IdGenerator;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.junit.jupiter.api.Test;

class LinksTest {

    @Test
    void everyRelativeLinkAndAnchorResolves() {
        List<Page> pages = Page.all();

        assertThat(pages).extracting(Page::name).contains("README.md");
        assertThat(pages.stream().flatMap(page -> problems(page).stream())).isEmpty();
    }

    @Test
    void aBrokenOneIsReportedWithItsPageAndLine() {
        Page page = Page.of("docs/wrong.md", """
                # Links, `good` and bad

                [a](#links-good-and-bad) [b](locks.md#keys) [c](../lock-core) [d](https://example.com/x#y) [e](#限制)
                [f](gone.md)
                [g](locks.md#gone)
                ![h](gone.svg)

                ## 限制

                | i |
                | --- |
                | [j](#gone) |
                """);

        assertThat(problems(page))
                .containsExactly(
                        "docs/wrong.md:4: gone.md leads nowhere",
                        "docs/wrong.md:5: locks.md#gone leads nowhere",
                        "docs/wrong.md:6: gone.svg leads nowhere",
                        "docs/wrong.md:12: #gone leads nowhere");
    }

    private static List<String> problems(Page page) {
        List<String> problems = new ArrayList<>();
        for (Node node : page.find(Node.class)) {
            String target = node instanceof Link link
                    ? link.getDestination()
                    : node instanceof Image image ? image.getDestination() : null;
            if (target != null && !resolves(page, URI.create(target))) {
                problems.add(page.problem(node, target + " leads nowhere"));
            }
        }
        return problems;
    }

    private static boolean resolves(Page page, URI target) {
        if (target.isAbsolute()) {
            return true;
        }
        if (target.getPath().isEmpty()) {
            return anchors(page).contains(target.getFragment());
        }
        Path file = page.file().resolveSibling(target.getPath()).normalize();
        return file.startsWith(Repository.ROOT)
                && Files.exists(file)
                && (target.getFragment() == null || anchors(Page.read(file)).contains(target.getFragment()));
    }

    private static List<String> anchors(Page page) {
        IdGenerator ids = IdGenerator.builder().build();
        return page.find(Heading.class).stream()
                .map(heading -> ids.generateId(Page.text(heading)))
                .toList();
    }
}
