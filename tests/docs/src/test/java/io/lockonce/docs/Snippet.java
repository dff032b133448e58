package io.lockonce.docs;

import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.SimpleJavaFileObject;
import org.commonmark.node.FencedCodeBlock;

/**
 * A page's block of Java, made into a source file in which every line keeps its number.
 *
 * <p>A block holds imports, then members and statements in any order, with an empty line where one kind follows the
 * other. They go into a subclass of {@link Imagined}. A {@code ...} stands for statements that are left out.
 * A whole {@link ProjectFile} gets none of this help.
 */
final class Snippet extends SimpleJavaFileObject {

    private static final Pattern ELISION = Pattern.compile("(?<=^|[\\s{])\\.\\.\\.(?=$|[\\s}])");
    private static final Pattern COMMENT_OR_TEXT = Pattern.compile("\"(?:\\\\.|[^\"\\\\])*\"|'.'|//.*");
    private static final Pattern MEMBER = Pattern.compile(
            "@.*|(public|protected|private|static|class|interface|enum|record) .*|(?!new |return )[\\w.<>\\[\\], ?]+"
                    + " \\w+\\(.*");

    // The "if" lets the statements end in a return of their own, or not.
    private static final String BEGIN_STATEMENTS = "Object line%d() throws Throwable { if (true) { ";
    private static final String END_STATEMENTS = "} return null; } ";

    private enum Part {
        IMPORTS,
        MEMBERS,
        STATEMENTS
    }

    private final Page page;
    private final String className;
    private final StringBuilder source = new StringBuilder();
    private Part part = Part.IMPORTS;

    Snippet(Page page, FencedCodeBlock block, String className) {
        super(URI.create("string:///" + className + Kind.SOURCE.extension), Kind.SOURCE);
        this.page = page;
        this.className = className;
        Optional<ProjectFile> file = ProjectFile.of(block);
        if (file.isPresent()) {
            source.append("\n".repeat(Page.line(block)))
                    .append(block.getLiteral()
                            .replaceFirst("(?m)^package .*;", "package " + packageOf(file.get()) + ";"));
            return;
        }
        source.append("package " + Imagined.class.getPackageName() + "; ")
                .append(Imagined.IMPORTS
                        .lines()
                        .map(name -> "import " + name + "; ")
                        .collect(Collectors.joining()))
                .append("\n".repeat(Page.line(block)));
        append(block.getLiteral().lines().toList(), Page.line(block) + 1);
        enter(Part.MEMBERS, 0);
        source.append('}');
    }

    Page page() {
        return page;
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
        return source;
    }

    /** Lets a public class have any name. */
    @Override
    public boolean isNameCompatible(String simpleName, Kind kind) {
        return !simpleName.endsWith("-info");
    }

    /** A page's files see each other. A later version of a file goes to another package, to avoid a clash. */
    private String packageOf(ProjectFile file) {
        int version = page.projectFiles().stream()
                .filter(other -> other.path().equals(file.path()))
                .toList()
                .indexOf(file);
        return "page_" + page.name().replaceAll("\\W", "_") + version;
    }

    private void append(List<String> lines, int firstNumber) {
        boolean mayChangePart = true;
        long depth = 0;
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i);
            String code = COMMENT_OR_TEXT.matcher(line).replaceAll("").strip();
            if (line.isBlank()) {
                mayChangePart = depth == 0;
            } else if (mayChangePart && !code.isEmpty() && !code.startsWith("import ")) {
                enter(MEMBER.matcher(code).matches() ? Part.MEMBERS : Part.STATEMENTS, firstNumber + i);
                mayChangePart = false;
            }
            depth += code.chars().map(c -> c == '{' ? 1 : c == '}' ? -1 : 0).sum();
            // A method or lambda may owe a result, and a throw stands in for any.
            String filler = part == Part.MEMBERS || code.contains("-> { ...") ? "throw new Error();" : ";";
            source.append(ELISION.matcher(code).find() ? ELISION.matcher(line).replaceAll(filler) : line)
                    .append('\n');
        }
    }

    private void enter(Part next, int lineNumber) {
        if (next == part) {
            return;
        }
        if (part == Part.IMPORTS) {
            source.append("abstract class " + className + " extends Imagined { ");
        } else if (part == Part.STATEMENTS) {
            source.append(END_STATEMENTS);
        }
        if (next == Part.STATEMENTS) {
            source.append(BEGIN_STATEMENTS.formatted(lineNumber));
        }
        part = next;
    }
}
