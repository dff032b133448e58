package io.lockonce.samples.payments;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** Lockonce stores no arguments, so the shop keeps each order that it may have to finish without its buyer. */
@Component
class Orders {

    private final JdbcTemplate jdbc;

    Orders(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    void save(Order order) {
        jdbc.update(
                "insert into purchase values (?, ?, ?, ?, ?)",
                order.number(),
                order.product(),
                order.units(),
                order.cents(),
                order.card());
    }

    Order load(String number) {
        return jdbc.queryForObject(
                "select product, units, cents, card from purchase where order_no = ?",
                (row, n) -> new Order(number, row.getString(1), row.getInt(2), row.getLong(3), row.getString(4)),
                number);
    }
}
