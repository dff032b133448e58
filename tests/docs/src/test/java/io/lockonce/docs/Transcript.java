package io.lockonce.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.test.server.Loopback;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import org.commonmark.node.FencedCodeBlock;

/** A {@code console} block: commands after {@code $}, each followed by what it prints. */
record Transcript(String text) {

    static List<Transcript> on(Page page) {
        return page.find(FencedCodeBlock.class).stream()
                .filter(block -> block.getInfo().equals("console"))
                .map(block -> new Transcript(block.getLiteral()))
                .toList();
    }

    /** Runs each command in a shell. Parallel requests can end in any order, so one command's lines can too. */
    void verify(RunningExample application) {
        for (String step : Stream.of(text.split("(?m)^\\$ ")).skip(1).toList()) {
            List<String> lines = step.lines().toList();
            assertThat(run(lines.get(0), application))
                    .as(lines.get(0))
                    .containsExactlyInAnyOrderElementsOf(lines.subList(1, lines.size()));
        }
    }

    static List<String> run(String command, RunningExample application) {
        assertThat(command).startsWith("curl ").contains("localhost:8080");
        ProcessBuilder shell = new ProcessBuilder(
                        "sh", "-c", command.replace("localhost:8080", Loopback.HOST + ":" + application.port()))
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        shell.environment().put("no_proxy", "*");
        try {
            Process process = shell.start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.onExit().join().exitValue())
                    .as("exit status of " + command)
                    .isZero();
            return output.lines().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
