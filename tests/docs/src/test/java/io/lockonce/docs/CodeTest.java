package io.lockonce.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;
import org.commonmark.node.FencedCodeBlock;
import org.junit.jupiter.api.Test;

class CodeTest {

    private static final List<String> OPTIONS =
            List.of("-proc:none", "-Xlint:deprecation,unchecked", "--should-stop=ifError=FLOW");

    @Test
    void everyBlockOfJavaCompiles() throws IOException {
        List<Snippet> snippets = snippets(Page.all());

        assertThat(snippets).extracting(snippet -> snippet.page().name()).contains("README.md");
        assertThat(problems(snippets)).isEmpty();
    }

    @Test
    void aMistakeIsReportedWithItsPageAndLine() throws IOException {
        Page page = Page.of("wrong.md", """
                # Wrong

                ```java
                @DistributedLock(name = "order", expire = "5s")
                public Receipt pay(Order order) { ... }

                try (LockHandle lock = locks.acquire(request)) { ... }
                locks.release(request);
                ```

                - In a list:

                  ```Java
                  import io.lockonce.lock.engine.BackendRegistry;

                  int token = LockHandle.current().fencingToken();
                  ```

                ```java
                Receipt pay() { }
                ```
                """);

        assertThat(problems(snippets(List.of(page))))
                .satisfiesExactlyInAnyOrder(
                        problem ->
                                assertThat(problem).startsWith("wrong.md:4: ").contains("expire"),
                        problem ->
                                assertThat(problem).startsWith("wrong.md:8: ").contains("release"),
                        problem ->
                                assertThat(problem).startsWith("wrong.md:14: ").contains("not public"),
                        problem ->
                                assertThat(problem).startsWith("wrong.md:16: ").contains("long to int"),
                        problem ->
                                assertThat(problem).startsWith("wrong.md:20: ").contains("missing return"));
    }

    @Test
    void soIsBadSyntax() throws IOException {
        Page page = Page.of("wrong.md", "```java\nlocks.asLock(\"report\")\n```");

        assertThat(problems(snippets(List.of(page)))).containsExactly("wrong.md:2: ';' expected");
    }

    @Test
    void aWholeFileMustHaveItsOwnImports() throws IOException {
        Page page = Page.of("wrong.md", """
                ```java
                // src/main/java/shop/Job.java
                package shop;

                @Component
                public class Job {}
                ```
                """);

        assertThat(problems(snippets(List.of(page))))
                .singleElement()
                .asString()
                .startsWith("wrong.md:5: cannot find symbol");
    }

    private static List<Snippet> snippets(List<Page> pages) {
        List<Snippet> snippets = new ArrayList<>();
        for (Page page : pages) {
            for (FencedCodeBlock block : page.find(FencedCodeBlock.class)) {
                if (block.getInfo().matches("(?i)java\\b.*")) {
                    snippets.add(new Snippet(page, block, "Block" + snippets.size()));
                }
            }
        }
        return snippets;
    }

    private static List<String> problems(List<Snippet> snippets) throws IOException {
        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        ((JavacTask) ToolProvider.getSystemJavaCompiler().getTask(null, null, found, OPTIONS, null, snippets))
                .analyze();
        // Warnings about other people's class files are not the docs' to mend.
        return found.getDiagnostics().stream()
                .filter(each -> each.getSource() instanceof Snippet || each.getKind() == Diagnostic.Kind.ERROR)
                .map(CodeTest::describe)
                .toList();
    }

    private static String describe(Diagnostic<? extends JavaFileObject> problem) {
        return problem.getSource() instanceof Snippet snippet
                ? snippet.page().name() + ":" + problem.getLineNumber() + ": " + problem.getMessage(Locale.ROOT)
                : problem.toString();
    }
}
