package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;

/** The services are in a parent context, which has no annotation of Lockonce's. Its child calls them. */
class ChildContextTest {

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withPropertyValues("spring.application.name=shop")
            .withUserConfiguration(RunningApplication.Base.class);

    @EnableCaching
    static class Caching {}

    static class Orders {
        @CachePut("orders")
        public String save(String id) {
            return "saved";
        }
    }

    static class Checkout {
        @Autowired
        Orders orders;

        @Idempotent(name = "order", key = "#id", shared = true)
        public void order(String id) {
            orders.save(id);
            throw new IllegalStateException("declined");
        }
    }

    @Test
    void aRollbackEvictsWhatABeanOfTheParentHasCached() {
        CacheManager caches = new ConcurrentMapCacheManager();
        application
                .withUserConfiguration(Caching.class)
                .withBean(CacheManager.class, () -> caches)
                .withBean(Orders.class)
                .run(parent -> application
                        .withParent(parent)
                        .withBean(Checkout.class)
                        .run(child -> {
                            Checkout checkout = child.getBean(Checkout.class);

                            assertThatIllegalStateException()
                                    .isThrownBy(() -> checkout.order("1"))
                                    .withMessage("declined");
                            assertThat(caches.getCache("orders").get("1")).isNull();
                        }));
    }
}
