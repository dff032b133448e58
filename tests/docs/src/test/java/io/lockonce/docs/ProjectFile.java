package io.lockonce.docs;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.commonmark.node.FencedCodeBlock;

/** A block that is a whole file of the reader's project. Its first line is a comment with the file's path. */
record ProjectFile(String path, String content) {

    private static final Pattern FIRST_LINE = Pattern.compile("(?://|#|--|<!--) (src/main/\\S+|pom\\.xml)(?: -->)?\\R");

    static Optional<ProjectFile> of(FencedCodeBlock block) {
        Matcher firstLine = FIRST_LINE.matcher(block.getLiteral());
        return firstLine.lookingAt()
                ? Optional.of(new ProjectFile(firstLine.group(1), block.getLiteral()))
                : Optional.empty();
    }
}
