package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import com.example.fixtures.Client;
import com.example.fixtures.Client.Reply;
import java.util.List;
import org.junit.jupiter.api.Test;

class WithAnnotationsTest extends RunningShop {

    @Test
    void concurrentBuyersDoNotOversell() {
        long product = newProduct("north", 2);

        List<Reply> replies = GATE.race(6, i -> buy(logIn("north", "buyer" + i), product));

        assertThat(replies)
                .extracting(reply -> reply.at("code"))
                .containsExactlyInAnyOrder("200", "200", "601", "601", "601", "601");
        assertThat(purchases(product)).isEqualTo(2);
        assertThat(stock(product)).isZero();
    }

    @Test
    void aDoubleClickBuysOnceAndIsRememberedInRedis() {
        long product = newProduct("north", 5);
        Client ann = logIn("north", "ann");
        int records = recordsInDatabase();

        List<Reply> replies = GATE.race(2, i -> buy(ann, product));

        assertThat(replies.get(0).body()).isEqualTo(replies.get(1).body()).contains("parcel");
        assertThat(purchases(product)).isOne();
        assertThat(recordsInDatabase()).isEqualTo(records);
    }

    @Test
    void theSameFormFromAnotherUserOrTenantIsNoDoubleClick() {
        long product = newProduct("north", 5);
        Reply first = buy(logIn("north", "ann"), product);

        assertThat(buy(logIn("north", "bob"), product).at("data.parcel")).isNotEqualTo(first.at("data.parcel"));
        assertThat(buy(logIn("south", "ann"), product).at("code")).isEqualTo("404");
    }

    @Test
    void aRepeatedPaymentIsReplayedFromTheDatabaseEvenAfterANewLogin() {
        int records = recordsInDatabase();

        Reply first = pay(logIn("north", "ann"), "repeated", 950);
        Reply second = pay(logIn("north", "ann"), "repeated", 950);

        assertThat(second.body()).isEqualTo(first.body()).contains("charge");
        assertThat(List.of(first.replayed(), second.replayed())).containsExactly(false, true);
        assertThat(payments("repeated")).isOne();
        assertThat(auditEntries("repeated")).isOne();
        assertThat(recordsInDatabase()).isEqualTo(records + 1);
    }

    @Test
    void moreConcurrentDuplicatesThanConnectionsAreChargedOnce() {
        Client ann = logIn("north", "ann");

        List<Reply> replies = GATE.race(12, i -> pay(ann, "concurrent", 950));

        assertThat(replies).extracting(Reply::body).containsOnly(replies.get(0).body());
        assertThat(replies).filteredOn(Reply::replayed).hasSize(11);
        assertThat(GATE.takeCalls()).isOne();
        assertThat(payments("concurrent")).isOne();
    }

    @Test
    void anotherTenantPaysItsOwnInvoiceOfTheSameNumber() {
        Reply north = pay(logIn("north", "ann"), "same-number", 950);
        Reply south = pay(logIn("south", "ann"), "same-number", 950);

        assertThat(south.at("data.charge")).isNotEqualTo(north.at("data.charge"));
        assertThat(payments("same-number")).isEqualTo(2);
    }

    @Test
    void anotherUserOrAmountIsRefusedInTheShopsEnvelope() {
        pay(logIn("north", "ann"), "private-invoice", 950);

        List<Reply> refusals = List.of(
                pay(logIn("north", "bob"), "private-invoice", 950), pay(logIn("north", "ann"), "private-invoice", 1));

        assertThat(refusals).allSatisfy(refusal -> {
            assertThat(refusal.status()).isEqualTo(200);
            assertThat(refusal.body()).matches("\\{\"code\":500,\"msg\":\".+\",\"data\":null}");
            assertThat(refusal.at("msg")).doesNotContain("private-invoice");
        });
        assertThat(payments("private-invoice")).isOne();
    }

    @Test
    void aRefusalIsInTheUsersLanguage() {
        Client ann = logIn("north", "ann").with("Accept-Language", "zh-CN");
        pay(ann, "translated", 950);

        assertThat(pay(ann, "translated", 1).at("msg")).containsPattern("\\p{IsHan}");
    }

    private int recordsInDatabase() {
        return shopDatabase.queryForObject("SELECT count(*) FROM lockonce_idempotency", Integer.class);
    }
}
