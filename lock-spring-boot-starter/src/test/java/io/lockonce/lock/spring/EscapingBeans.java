package io.lockonce.lock.spring;

import io.lockonce.lock.spring.SelfCallRefusalTest.Caller;
import io.lockonce.lock.spring.SelfCallRefusalTest.Stock;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Beans that leave {@code this} where other code can call it, for {@link SelfCallRefusalTest}. */
final class EscapingBeans {

    private EscapingBeans() {}

    @Caller
    static class InStaticField extends Stock {
        static InStaticField instance;

        void buy() {
            instance = this;
        }
    }

    @Caller("get")
    static class FromStaticGetter extends Stock {
        private static FromStaticGetter instance;

        FromStaticGetter() {
            instance = this;
        }

        static FromStaticGetter get() {
            return instance;
        }
    }

    static final class JobBuilder {
        private Stock stock;

        static JobBuilder create() {
            return new JobBuilder();
        }

        JobBuilder stock(Stock chosen) {
            stock = chosen;
            return this;
        }

        void run() {
            stock.deduct("a");
        }
    }

    @Caller
    static class ThroughBuilder extends Stock {
        void buy() {
            JobBuilder.create().stock(this).run();
        }
    }

    abstract static class Strategy {
        static final Map<String, Strategy> ALL = new ConcurrentHashMap<>();

        void buy() {
            ALL.put("a", this);
        }

        public abstract void deduct(String sku);
    }

    @Caller
    static class RegisteredByItsBase extends Strategy {
        @Override
        @DistributedLock(name = "stock", key = "#sku")
        public void deduct(String sku) {}
    }
}
