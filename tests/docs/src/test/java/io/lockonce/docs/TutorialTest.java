package io.lockonce.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.test.server.RedisServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.commonmark.node.FencedCodeBlock;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Runs the tutorial's own files and commands. Its two bugs are unrelated, so one start shows both. */
@ExtendWith(OutputCaptureExtension.class)
class TutorialTest {

    private static final Page PAGE = Page.read(Repository.ROOT.resolve("docs/tutorial.md"));

    private static final List<String> LOG_LINES = List.of("Locks use redis", "Idempotency records use jdbc");

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    private final List<Transcript> transcripts = Transcript.on(PAGE);

    @TempDir
    Path folder;

    @Test
    void withoutTheAnnotationsItOversellsAndChargesTwice(CapturedOutput log) throws Exception {
        List<ProjectFile> files = PAGE.projectFiles().stream()
                .filter(file -> !file.content().contains("import io.lockonce"))
                .toList();

        try (RunningExample shop = new RunningExample(files, folder, REDIS)) {
            raceTwoBuyers(shop, transcripts.get(0), 2);
            transcripts.get(2).verify(shop);

            assertThat(shop.count("wallet where balance = 40")).isOne();
            assertThat(log.getOut()).doesNotContain(LOG_LINES);
        }
    }

    @Test
    void withThemItSellsOnceAndReplays(CapturedOutput log) throws Exception {
        try (RunningExample shop = new RunningExample(PAGE.projectFiles(), folder, REDIS)) {
            raceTwoBuyers(shop, transcripts.get(1), 1);
            transcripts.subList(3, transcripts.size()).forEach(transcript -> transcript.verify(shop));

            assertThat(shop.count("wallet where balance = 60")).isOne();
            assertThat(log.getOut()).contains(LOG_LINES);
            assertThat(Page.text(PAGE.document())).contains(LOG_LINES);
        }
    }

    @Test
    void bothLanguagesHaveTheSameCodeAndCommands() {
        assertThat(blocks(Page.read(Repository.ROOT.resolve("docs/tutorial.zh-CN.md"))))
                .isNotEmpty()
                .containsExactlyElementsOf(blocks(PAGE));
    }

    private static List<String> blocks(Page page) {
        return page.find(FencedCodeBlock.class).stream()
                .map(block -> block.getInfo() + "\n" + block.getLiteral())
                .toList();
    }

    /** The page's sleep only makes an overlap likely. Holding the row until both calls are in makes it certain. */
    private static void raceTwoBuyers(RunningExample shop, Transcript transcript, int reachTheUpdate)
            throws SQLException {
        try (Connection connection = shop.bean(DataSource.class).getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute("select * from product for update");
            CompletableFuture<Void> buyers = CompletableFuture.runAsync(() -> transcript.verify(shop));
            RunningExample.awaitUntil(() -> buyers.isDone()
                    || shop.callsOn("StockController") == 2
                            && shop.count("information_schema.sessions where blocker_id is not null")
                                    >= reachTheUpdate);
            connection.rollback();
            buyers.join();
        }
    }
}
