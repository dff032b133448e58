package io.lockonce.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Runs each recipe's files in the tutorial's finished project, and checks the commands that it shows. */
class RecipesTest {

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    private RunningExample shop;

    @TempDir
    Path folder;

    @Test
    void aBuyerWaitsForTheProductsLock() throws Exception {
        follow("prevent-overselling");
        AsyncLockHandle reader = hold(LockRequest.of("stock:book").mode(LockMode.READ));

        assertThat(shop.count("sale")).isEqualTo(2);
        assertThat(runBehind(reader, "curl -d 'product=book&buyer=dan' localhost:8080/sales"))
                .containsExactly("sold out");
    }

    @Test
    void readersShareAndAWriterWaits() throws Exception {
        follow("read-write-lock");
        AsyncLockHandle reader = hold(LockRequest.of("prices").mode(LockMode.READ));

        assertThat(Transcript.run("curl localhost:8080/prices", shop)).containsExactly("book 30, pen 5");
        assertThat(runBehind(reader, "curl -d 'book=1&pen=2' localhost:8080/prices"))
                .containsExactly("saved");
    }

    @Test
    void theThirdExportRunsAndTheFourthIsBusy() throws Exception {
        follow("semaphore");
        LockRequest permit = LockRequest.of("export").permits(3);
        String export = "curl -X POST localhost:8080/export";

        try (AsyncLockHandle first = hold(permit);
                AsyncLockHandle second = hold(permit)) {
            assertThat(Transcript.run(export, shop)).containsExactly("exported");
            try (AsyncLockHandle third = hold(permit)) {
                assertThat(Transcript.run(export, shop)).containsExactly("busy, try again later");
            }
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aSecondTickOfTheJobIsSkipped(CapturedOutput output) throws Exception {
        follow("run-a-job-on-one-node");
        Class<?> job = shop.type("ReportJob");

        job.getMethod("run").invoke(shop.bean(job));
        job.getMethod("run").invoke(shop.bean(job));

        RunningExample.awaitUntil(() -> output.getOut().contains("Sending the report"));
        assertThat(output.getOut()).containsOnlyOnce("Sending the report");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theLeaderPollsAndCleansUpUntilItResigns(CapturedOutput output) throws Exception {
        follow("elect-a-leader");
        RunningExample.awaitUntil(() -> output.getOut().contains("Polling with token")
                && output.getOut().contains("Deleting old prices"));

        shop.bean(LeaderElection.class).term("prices").orElseThrow().resign();

        RunningExample.awaitUntil(() -> output.getOut().contains("No longer the leader"));
        assertThat(output.getOut()).doesNotContain("failed in onElected");
    }

    @Test
    void aDoubleSubmitIsSavedOnce() throws Exception {
        follow("stop-a-double-submit");

        assertThat(shop.count("review")).isEqualTo(2);
    }

    @Test
    void aRepeatedCallbackIsBookedOnce() throws Exception {
        follow("payment-callback");

        assertThat(shop.count("booking")).isOne();
    }

    @Test
    void aPaymentWhoseReplyIsLostIsChargedAndBookedOnce() throws Exception {
        follow("take-a-payment");

        assertThat(shop.count("booking where order_no = 'A1' and charge = 'ch_1'"))
                .isOne();
    }

    /** The listener is called directly, to save starting a broker. Real ones are in {@code tests/listeners}. */
    @Test
    void aRepeatedMessageIsBookedOnce() throws Exception {
        follow(
                "consume-a-message-once",
                "--spring.kafka.listener.auto-startup=false",
                "--spring.kafka.bootstrap-servers=" + Loopback.HOST + ":" + Loopback.freePort());
        Class<?> listener = shop.type("PaymentListener");
        Class<?> payment = shop.type("PaymentListener$Payment");

        for (String id : List.of("P1", "P1", "P2")) {
            Object message = payment.getConstructor(String.class, long.class).newInstance(id, 500);
            listener.getMethod("on", payment).invoke(shop.bean(listener), message);
        }

        assertThat(shop.count("booking")).isEqualTo(2);
    }

    private void follow(String recipe, String... settings) throws Exception {
        Page page = Page.read(Repository.ROOT.resolve("docs/recipes/" + recipe + ".md"));
        Stream<ProjectFile> project = Page.read(Repository.ROOT.resolve("docs/tutorial.md")).projectFiles().stream();
        shop = new RunningExample(
                Stream.concat(project, page.projectFiles().stream()).toList(), folder, REDIS, settings);
        Transcript.on(page).forEach(transcript -> transcript.verify(shop));
    }

    private AsyncLockHandle hold(LockRequest request) {
        return shop.bean(LockTemplate.class).acquireAsync(request).join();
    }

    /** Checks that the command queues in Redis, as a writer does behind a reader. Then lets it run. */
    private List<String> runBehind(AsyncLockHandle lock, String command) {
        CompletableFuture<List<String>> output = CompletableFuture.supplyAsync(() -> Transcript.run(command, shop));
        try (lock) {
            RunningExample.awaitUntil(() -> output.isDone()
                    || !REDIS.call("KEYS *:queue:" + lock.key()).stream().allMatch(String::isBlank));
            assertThat(output).isNotDone();
        }
        return output.join();
    }
}
