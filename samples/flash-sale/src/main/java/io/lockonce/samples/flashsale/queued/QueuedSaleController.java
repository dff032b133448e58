package io.lockonce.samples.flashsale.queued;

import java.util.OptionalLong;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A buyer's request takes no lock. One Redis script decides, and the database hears of it later. */
@RestController
@Profile("queued")
class QueuedSaleController {

    private static final int MAX_BUYER_CHARS = 200;

    private final RateLimiter limiter;
    private final SnowflakeIds ids;
    private final RedisStock stock;
    private final Orders orders;

    QueuedSaleController(RateLimiter limiter, SnowflakeIds ids, RedisStock stock, Orders orders) {
        this.limiter = limiter;
        this.ids = ids;
        this.stock = stock;
        this.orders = orders;
    }

    @PostMapping("/flash-sales/{id}")
    ResponseEntity<String> open(@PathVariable long id, @RequestParam int units) {
        if (units <= 0) {
            return reply(HttpStatus.BAD_REQUEST, "units must be positive");
        } else if (!orders.openSale(id, units)) {
            return reply(HttpStatus.CONFLICT, "that sale exists");
        }
        stock.open(id, units);
        return reply(HttpStatus.CREATED, "open");
    }

    /** A buyer who asks again gets the same order. A real shop takes the buyer from the login. */
    @PostMapping("/flash-sales/{id}/buy")
    ResponseEntity<String> buy(@PathVariable long id, @RequestParam String buyer) {
        if (buyer.isBlank() || buyer.length() > MAX_BUYER_CHARS || buyer.indexOf(0) >= 0) {
            return reply(HttpStatus.BAD_REQUEST, "buyer must be 1 to 200 characters");
        } else if (!limiter.admits(buyer)) {
            return reply(HttpStatus.TOO_MANY_REQUESTS, "too many requests");
        }
        OptionalLong orderId = ids.next();
        if (orderId.isEmpty()) {
            return reply(HttpStatus.SERVICE_UNAVAILABLE, "try again");
        }
        long answer = stock.buy(new Order(orderId.getAsLong(), id, buyer));
        if (answer == RedisStock.NOT_OPEN) {
            return reply(HttpStatus.NOT_FOUND, "that sale is not open");
        }
        return answer == RedisStock.SOLD_OUT
                ? reply(HttpStatus.GONE, "sold out")
                : reply(HttpStatus.ACCEPTED, String.valueOf(answer));
    }

    /** It answers 404 until the order has been written, and 409 if it has been cancelled. */
    @PostMapping("/flash-orders/{id}/pay")
    ResponseEntity<String> pay(@PathVariable long id) {
        orders.pay(id);
        return reply(HttpStatus.OK, "paid");
    }

    private static ResponseEntity<String> reply(HttpStatus status, String text) {
        return ResponseEntity.status(status).body(text + "\n");
    }
}
