package io.lockonce.faults;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ArbitrarySupplier;

/** Pairs of keys that differ little, made of the characters that some store treats specially. */
public final class AwkwardKeys implements ArbitrarySupplier<List<String>> {

    private static final List<String> PIECES = List.of(
            "a",
            "A",
            " ",
            ".",
            "/",
            "%",
            "%2F",
            "~",
            "{",
            "}",
            "}:lock:",
            "}:queue:",
            ":",
            "#",
            "'",
            "\\",
            "\n",
            "\0",
            "é",
            "e\u0301",
            "🔒",
            "x".repeat(60));

    @Override
    public Arbitrary<List<String>> get() {
        Arbitrary<String> text = Arbitraries.of(PIECES).list().ofMaxSize(4).map(pieces -> String.join("", pieces));
        return text.flatMap(start -> text.map(start::concat)
                .filter(key -> !key.isBlank())
                .list()
                .ofSize(2)
                .uniqueElements());
    }
}
