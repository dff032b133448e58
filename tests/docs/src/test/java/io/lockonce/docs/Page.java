package io.lockonce.docs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.commonmark.ext.gfm.tables.TableBlock;
import org.commonmark.ext.gfm.tables.TableBody;
import org.commonmark.ext.gfm.tables.TableCell;
import org.commonmark.ext.gfm.tables.TableRow;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.node.Code;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Node;
import org.commonmark.node.Text;
import org.commonmark.parser.IncludeSourceSpans;
import org.commonmark.parser.Parser;

/** A Markdown file, named by its path from the repository's root. */
record Page(String name, Node document) {

    private static final Parser PARSER = Parser.builder()
            .extensions(List.of(TablesExtension.create()))
            .includeSourceSpans(IncludeSourceSpans.BLOCKS_AND_INLINES)
            .build();

    static List<Page> all() {
        return Repository.files(".md").stream().map(Page::read).toList();
    }

    static Page read(Path file) {
        try {
            return of(Repository.ROOT.relativize(file).toString(), Files.readString(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Page of(String name, String markdown) {
        return new Page(name, PARSER.parse(markdown));
    }

    Path file() {
        return Repository.ROOT.resolve(name);
    }

    <T extends Node> List<T> find(Class<T> type) {
        return find(document, type);
    }

    static <T extends Node> List<T> find(Node parent, Class<T> type) {
        List<T> found = new ArrayList<>();
        for (Node child = parent.getFirstChild(); child != null; child = child.getNext()) {
            if (type.isInstance(child)) {
                found.add(type.cast(child));
            }
            found.addAll(find(child, type));
        }
        return found;
    }

    List<ProjectFile> projectFiles() {
        return find(FencedCodeBlock.class).stream()
                .flatMap(block -> ProjectFile.of(block).stream())
                .toList();
    }

    /** Returns the cells of each row, in the tables whose first column has this title. */
    List<List<TableCell>> rowsUnder(String title) {
        return find(TableBlock.class).stream()
                .filter(table -> text(find(table, TableCell.class).get(0)).equals(title))
                .flatMap(table -> find(table, TableBody.class).stream())
                .flatMap(body -> find(body, TableRow.class).stream())
                .map(row -> find(row, TableCell.class))
                .toList();
    }

    String problem(Node node, String message) {
        return name + ":" + line(node) + ": " + message;
    }

    static int line(Node node) {
        return node.getSourceSpans().get(0).getLineIndex() + 1;
    }

    /** Returns the words without their markup. */
    static String text(Node parent) {
        return find(parent, Node.class).stream()
                .map(node -> node instanceof Text text
                        ? text.getLiteral()
                        : node instanceof Code code ? code.getLiteral() : "")
                .collect(Collectors.joining());
    }
}
