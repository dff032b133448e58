package com.example.shop;

import io.lockonce.idempotent.IdempotentSubmit;
import org.redisson.api.RedissonClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PurchaseController {

    record Cart(long productId) {}

    private final PurchaseService purchases;
    private final RedissonClient redisson;

    PurchaseController(PurchaseService purchases, RedissonClient redisson) {
        this.purchases = purchases;
        this.redisson = redisson;
    }

    @IdempotentSubmit(name = "buy", window = "5m", store = "redis")
    @PostMapping("/purchases")
    public Result<Purchase> buy(@RequestBody Cart cart) {
        Purchase purchase = purchases.buy(cart.productId());
        redisson.getAtomicLong("shop:sold:" + cart.productId()).incrementAndGet();
        return Result.ok(purchase);
    }
}
