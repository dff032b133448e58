package io.lockonce.samples.payments;

import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.thread.CurrentCall;
import java.util.concurrent.locks.LockSupport;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The sample, with kill points. {@code --stop.<order>=<point>} stops that order's thread there until the JVM is killed.
 * {@code --steps=false} switches the steps off.
 */
final class FaultyApplication {

    static final String READY = "Application is ready";

    private FaultyApplication() {}

    public static void main(String[] args) {
        SpringApplication application = new SpringApplication(PaymentsApplication.class);
        application.addInitializers(context -> context.addBeanFactoryPostProcessor(beans -> {
            beans.getBeanDefinition("checkout").setBeanClassName(StoppingCheckout.class.getName());
            beans.getBeanDefinition("shipping").setBeanClassName(StoppingShipping.class.getName());
        }));
        application.run(args);
        System.out.println(READY);
    }

    private static void pass(Environment settings, String order, KillPoint point) {
        if (point.name().equals(settings.getProperty("stop." + order))) {
            System.out.println(point.reachedBy(order));
            while (true) {
                LockSupport.park();
            }
        }
    }

    static class StoppingCheckout extends Checkout {

        private final Environment settings;
        private final TransactionTemplate transactions;

        StoppingCheckout(
                Orders orders,
                Stock stock,
                ProviderClient provider,
                Bookings bookings,
                Environment settings,
                TransactionTemplate transactions) {
            super(orders, stock, provider, bookings);
            this.settings = settings;
            this.transactions = transactions;
        }

        @Override
        public Receipt pay(Order order) {
            IdempotentCall steps = settings.getProperty("steps", Boolean.class, true)
                    ? IdempotentCall.current()
                    : new UnrecordedSteps(transactions, order.number());
            IdempotentCall watched = new WatchedSteps(steps, point -> pass(settings, order.number(), point));
            return CurrentCall.within(() -> watched, () -> super.pay(order));
        }
    }

    static class StoppingShipping extends Shipping {

        private final Environment settings;

        StoppingShipping(JdbcTemplate jdbc, Environment settings) {
            super(jdbc);
            this.settings = settings;
        }

        @Override
        public void on(PaymentBooked event) {
            super.on(event);
            pass(settings, event.order(), KillPoint.INSIDE_LISTENER);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    pass(settings, event.order(), KillPoint.AFTER_LISTENER);
                }
            });
        }
    }
}
