package com.example.shop;

import com.example.fixtures.Client;
import com.example.fixtures.Client.Reply;
import com.example.fixtures.Gate;
import com.example.fixtures.Teardown;
import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.bean.override.convention.TestBean;

/** The shop and its servers, which all tests share. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "server.address=127.0.0.1")
@ExtendWith(Teardown.class)
abstract class RunningShop {

    static final RedisServer REDIS = Teardown.atEnd(RedisServer.start());
    static final Gate GATE = new Gate();

    private static final DatabaseServer MARIADB = Teardown.atEnd(DatabaseServer.mariaDb());
    private static final String SHOP_URL = MARIADB.newDatabase();
    private static final String AUDIT_URL = MARIADB.newDatabase();
    private static final AtomicLong PRODUCTS = new AtomicLong();

    final JdbcTemplate shopDatabase = new JdbcTemplate(new DriverManagerDataSource(SHOP_URL));
    final JdbcTemplate auditDatabase = new JdbcTemplate(new DriverManagerDataSource(AUDIT_URL));

    @LocalServerPort
    int port;

    @TestBean
    Partners partners;

    static Partners partners() {
        return new Partners() {
            @Override
            String call() {
                GATE.pass();
                return super.call();
            }
        };
    }

    @DynamicPropertySource
    static void connect(DynamicPropertyRegistry properties) {
        properties.add("SHOP_DATABASE_URL", () -> SHOP_URL);
        properties.add("AUDIT_DATABASE_URL", () -> AUDIT_URL);
        properties.add("spring.data.redis.host", () -> Loopback.HOST);
        properties.add("spring.data.redis.port", REDIS::port);
    }

    @BeforeEach
    void forgetOutsideCalls() {
        GATE.takeCalls();
    }

    Client logIn(String tenant, String user) {
        Client client = new Client(port);
        Reply reply = client.post("/login", "{\"tenant\":\"%s\",\"user\":\"%s\"}".formatted(tenant, user));
        return client.with("satoken", reply.at("data"));
    }

    long newProduct(String tenant, int stock) {
        long id = PRODUCTS.incrementAndGet();
        shopDatabase.update("INSERT INTO product VALUES (?, ?, ?)", id, tenant, stock);
        return id;
    }

    static Reply buy(Client buyer, long product) {
        return buyer.post("/purchases", "{\"productId\":%d}".formatted(product));
    }

    static Reply pay(Client payer, String invoice, long cents) {
        return payer.post("/payments", "{\"invoice\":\"%s\",\"cents\":%d}".formatted(invoice, cents));
    }

    int stock(long product) {
        return shopDatabase.queryForObject("SELECT stock FROM product WHERE id = ?", Integer.class, product);
    }

    int purchases(long product) {
        return shopDatabase.queryForObject(
                "SELECT count(*) FROM purchase WHERE product_id = ?", Integer.class, product);
    }

    int payments(String invoice) {
        return shopDatabase.queryForObject("SELECT count(*) FROM payment WHERE invoice = ?", Integer.class, invoice);
    }

    int auditEntries(String invoice) {
        return auditDatabase.queryForObject(
                "SELECT count(*) FROM audit_entry WHERE invoice = ?", Integer.class, invoice);
    }
}
