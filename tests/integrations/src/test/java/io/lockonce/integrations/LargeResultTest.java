package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.test.server.ChildProcess;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Results that would fill a small heap if they were written out in full. */
class LargeResultTest {

    record Link(Link left, Link right) {}

    static class Reports {
        @Idempotent(name = "report", key = "#key", transactional = false)
        public Object report(String key) {
            Runs.next(key);
            if (key.equals("text")) {
                return Collections.nCopies(30, "€".repeat(2_000_000));
            }
            Link link = null;
            for (int i = 0; i < 25; i++) {
                link = new Link(link, link);
            }
            return link;
        }
    }

    public static void main(String[] keys) {
        try (App app = App.of(Reports.class).start()) {
            for (String key : keys) {
                for (int call = 0; call < 3; call++) {
                    Throwable thrown =
                            catchThrowable(() -> app.bean(Reports.class).report(key));
                    System.out.println(key + " " + call + ": "
                            + (thrown == null ? "a value" : thrown.getClass().getSimpleName()));
                }
                System.out.println(key + " runs: " + Runs.of(key));
            }
        }
    }

    @Test
    void eachRunsOnce() {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = List.of(
                java,
                "-Xmx256m",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                getClass().getName(),
                "text",
                "links");
        try (ChildProcess child = ChildProcess.start(command)) {
            assertThat(child.awaitSuccess().output())
                    .contains("text 0: a value", "text 2: IdempotencyResultUnavailableException", "text runs: 1")
                    .contains("links 0: a value", "links 2: a value", "links runs: 1");
        }
    }
}
