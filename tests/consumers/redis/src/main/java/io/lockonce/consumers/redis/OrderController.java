package io.lockonce.consumers.redis;

import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class OrderController {

    private final Orders orders;

    OrderController(Orders orders) {
        this.orders = orders;
    }

    @PostMapping("/payments")
    String pay(@RequestBody Orders.Order order) {
        return orders.change(order, () -> "paid");
    }
}
