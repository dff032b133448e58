package io.lockonce.idempotent.internal.result.graph;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Turns stored text into nodes. It knows no classes, and throws if the text is not well formed. */
final class GraphParser {

    private final String text;
    private final List<Node> nodes = new ArrayList<>();
    private int at;

    private GraphParser(String text) {
        this.text = text;
    }

    /** Returns the stored value, which is null, a literal or a node. */
    static @Nullable Object parse(String text, GraphCodec codec) {
        GraphParser parser = new GraphParser(text);
        Assert.isTrue(text.endsWith("\n"), "The stored result has been cut short");
        for (int end = text.indexOf('\n'); end < text.length() - 1; end = text.indexOf('\n', end + 1)) {
            parser.nodes.add(new Node(codec));
        }
        Object root = parser.value();
        parser.endLine();
        parser.nodes.forEach(parser::line);
        return root;
    }

    private void line(Node node) {
        if (text.charAt(at) == '=') {
            Node first = numbered(word());
            node.name = first.name;
            node.fieldList = first.fieldList;
        } else {
            node.name = upTo('(');
            node.fieldList = upTo(')');
        }
        while (text.charAt(at) == ' ') {
            at++;
            node.parts.add(value());
        }
        endLine();
    }

    private void endLine() {
        Assert.isTrue(text.charAt(at++) == '\n', "The stored result is malformed");
    }

    private @Nullable Object value() {
        return switch (text.charAt(at)) {
            case '"' -> string();
            case '#' -> numbered(word());
            default -> Literals.parse(word());
        };
    }

    private Node numbered(String reference) {
        return nodes.get(Integer.parseInt(reference, 1, reference.length(), 10) - 1);
    }

    private String word() {
        int start = at;
        while (text.charAt(at) != ' ' && text.charAt(at) != '\n') {
            at++;
        }
        return text.substring(start, at);
    }

    private String upTo(char end) {
        String found = text.substring(at, text.indexOf(end, at));
        at += found.length() + 1;
        return found;
    }

    private String string() {
        StringBuilder unescaped = null;
        int start = ++at;
        while (text.charAt(at) != '"') {
            if (text.charAt(at++) == '\\') {
                unescaped = unescaped == null ? new StringBuilder() : unescaped;
                unescaped.append(text, start, at - 1).append(escaped());
                start = at;
            }
        }
        String rest = text.substring(start, at++);
        return unescaped == null ? rest : unescaped.append(rest).toString();
    }

    private char escaped() {
        char c = text.charAt(at++);
        if (c == 'u') {
            at += 4;
            return (char) Integer.parseInt(text, at - 4, at, 16);
        }
        return c == 'n' ? '\n' : c;
    }
}
