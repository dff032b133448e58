package io.lockonce.samples.payments;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

@Component
class Stock {

    private final JdbcTemplate jdbc;

    Stock(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    void reserve(Order order) {
        String take = "update stock set units = units - ? where product = ? and units >= ?";
        if (jdbc.update(take, order.units(), order.product(), order.units()) == 0) {
            throw new OutOfStockException();
        }
    }

    void release(Order order) {
        jdbc.update("update stock set units = units + ? where product = ?", order.units(), order.product());
    }
}
