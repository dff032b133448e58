package io.lockonce.lock.spring.internal.backend;

import io.lockonce.internal.Daemons;
import io.lockonce.internal.StartUp;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.DatabaseReadiness;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Tries the table of the starter's {@link Fence}, if a bean has been given that. */
final class FenceCheck implements SetupCheck.Step {

    static final String FENCE = "lockonceFence";

    private final ConfigurableListableBeanFactory beans;

    FenceCheck(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void check(SetupProblems problems) {
        if (beans.getDependentBeans(FENCE).length == 0) {
            return;
        }
        DataSource source = beans.getBeanProvider(DataSource.class).getIfUnique();
        // Behind a router, the table is in the databases that the callers choose.
        if (source == null || DatabaseReadiness.isRouter(source)) {
            return;
        }
        DatabaseReadiness.require(source, beans);
        Executor aside = task -> Daemons.named("lockonce-fence").newThread(task).start();
        try {
            StartUp.await(
                    "fence's database", CompletableFuture.runAsync(beans.getBean(FENCE, Fence.class)::verify, aside));
        } catch (IllegalArgumentException e) {
            throw new SetupException("The Fence cannot be used as it is set up.", String.valueOf(e.getMessage()));
        }
    }
}
