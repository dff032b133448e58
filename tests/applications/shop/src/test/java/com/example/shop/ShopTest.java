package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.stat.DruidStatManagerFacade;
import com.example.fixtures.ClassPathContract;
import com.example.fixtures.Client;
import com.example.fixtures.Client.Reply;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** The shop's own tests, which pass in every stage. */
class ShopTest extends RunningShop implements ClassPathContract {

    @Autowired
    ApplicationContext application;

    @Override
    public ApplicationContext application() {
        return application;
    }

    @Test
    void aProductIsSoldUntilItsStockIsGone() {
        long product = newProduct("north", 1);

        Reply sold = buy(logIn("north", "ann"), product);
        Reply refused = buy(logIn("north", "bob"), product);

        assertThat(sold.at("data.productId")).isEqualTo(String.valueOf(product));
        assertThat(refused.status()).isEqualTo(200);
        assertThat(refused.body()).isEqualTo("{\"code\":601,\"msg\":\"Sold out\",\"data\":null}");
        assertThat(stock(product)).isZero();
        assertThat(REDIS.call("GET shop:sold:" + product)).containsExactly("1");
    }

    @Test
    void aTenantCannotBuyAnothersProduct() {
        assertThat(buy(logIn("south", "ann"), newProduct("north", 1)).at("code"))
                .isEqualTo("404");
    }

    @Test
    void aBuyerMustLogIn() {
        assertThat(buy(new Client(port), newProduct("north", 1)).at("code")).isEqualTo("401");
    }

    @Test
    void aPaymentIsAuditedInTheOtherDatabase() {
        assertThat(pay(logIn("north", "ann"), "audited", 950).at("code")).isEqualTo("200");

        assertThat(payments("audited")).isOne();
        assertThat(auditEntries("audited")).isOne();
    }

    @Test
    void anUnforeseenFailureComesInTheEnvelope() {
        Reply reply = pay(logIn("north", "ann"), "too long for its column".repeat(2), 950);

        assertThat(reply.status()).isEqualTo(200);
        assertThat(reply.at("code")).isEqualTo("500");
    }

    @Test
    void statementsPassDruidsFiltersAndRunAtRepeatableRead(@Autowired JdbcTemplate pool) {
        String isolation = "SELECT @@tx_isolation";

        assertThat(pool.queryForObject(isolation, String.class)).isEqualTo("REPEATABLE-READ");
        assertThat(DruidStatManagerFacade.getInstance().getSqlStatDataList((Integer) null))
                .anyMatch(statistics -> isolation.equals(statistics.get("SQL")));
        assertThatThrownBy(() -> pool.execute("SELECT 1; SELECT 2")).hasStackTraceContaining("sql injection violation");
    }
}
