package io.lockonce.test.spring;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.support.AbstractTestExecutionListener;
import org.springframework.test.util.ReflectionTestUtils;

/** Clears locks and records between the test methods of a context with {@link InMemoryLockonce}. */
final class ResetListener extends AbstractTestExecutionListener {

    private static final String ELECTION = "lockonceLeaderElection";
    private static final String RECORD_STORES = "lockonceIdempotencyStores";

    /** Runs after the test's transaction (4000) has released its locks, and before a dirty context (3000) closes. */
    @Override
    public int getOrder() {
        return 3500;
    }

    @Override
    public void beforeTestMethod(TestContext test) throws InterruptedException {
        if (isSwitched(test)) {
            if (test.getApplicationContext().getAutowireCapableBeanFactory() instanceof SingletonBeanRegistry beans
                    && beans.containsSingleton(ELECTION)) {
                test.getApplicationContext().getBean(TestLeaders.class).beforeTest();
            }
            test.getApplicationContext().getBean(TestLocks.class).beforeTest();
        }
    }

    @Override
    public void afterTestMethod(TestContext test) {
        if (isSwitched(test)) {
            ApplicationContext context = test.getApplicationContext();
            if (context.getAutowireCapableBeanFactory() instanceof SingletonBeanRegistry beans
                    && beans.containsSingleton(RECORD_STORES)) {
                deleteRecords(context.getBean(RECORD_STORES));
            }
            context.getBean(TestLeaders.class).afterTest();
            context.getBean(TestLocks.class).afterTest();
        }
    }

    private static boolean isSwitched(TestContext test) {
        return test.hasApplicationContext() && test.getApplicationContext().containsBean(InMemorySwitch.TEST_LOCKS);
    }

    /** By reflection, since the idempotency starter depends on this module. */
    private static void deleteRecords(Object stores) {
        Object store = stores;
        for (String step : List.of("defaultStore", "main", "store")) {
            store = Objects.requireNonNull(ReflectionTestUtils.<Object>invokeMethod(store, step));
        }
        synchronized (store) {
            ((Map<?, ?>) Objects.requireNonNull(ReflectionTestUtils.getField(store, "entries"))).clear();
        }
    }
}
