package io.lockonce.samples.flashsale.queued;

import io.lockonce.idempotent.ConflictingTransitionException;
import io.lockonce.lock.spring.LeaderOnly;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Cancels unpaid orders, and makes Redis agree with the database. One instance is enough, so the leader does it. */
@Component
@Profile("queued")
class Reconciler {

    private static final Logger log = LoggerFactory.getLogger(Reconciler.class);

    private final Orders orders;
    private final RedisStock stock;
    private final Duration payWithin;

    Reconciler(Orders orders, RedisStock stock, @Value("${flash.pay-within}") Duration payWithin) {
        this.orders = orders;
        this.stock = stock;
        this.payWithin = payWithin;
    }

    /** Each step is safe to repeat, so a crash or an old leader's late run is mended by the next. */
    @Scheduled(fixedDelayString = "${flash.reconcile-every}")
    @LeaderOnly(role = "flash-sale-reconciler")
    public void reconcile() {
        for (Orders.Sale sale : orders.sales()) {
            for (long id : orders.unpaidFor(payWithin, sale.id())) {
                try {
                    orders.cancel(sale.id(), id);
                } catch (ConflictingTransitionException paid) {
                    log.info("Order {} was paid just in time", id);
                }
            }
            stock.reconcile(sale.id(), sale.units(), orders.of(sale.id()));
        }
    }
}
