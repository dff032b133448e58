package io.lockonce.support.messaging;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Role;
import org.springframework.context.event.ContextRefreshedEvent;

/**
 * Tells a waiting message that the application is going down. Closing a consumer waits for its listeners, and a failed
 * start-up does that with no {@code ContextClosedEvent}: it only stops and destroys the beans. Each broker's
 * configuration imports this bean.
 */
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
public final class ShutdownWatcher
        implements SmartLifecycle, DestructionAwareBeanPostProcessor, ApplicationListener<ContextRefreshedEvent> {

    private final BeanFactory beans;
    private volatile boolean refreshed;

    /** True from the beginning, so that this is stopped even if start-up fails before its turn to start. */
    private volatile boolean running = true;

    ShutdownWatcher(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public void start() {
        running = true;
    }

    @Override
    public void stop() {
        running = false;
    }

    /** Any bean may hold a consumer, and close it. */
    @Override
    public boolean requiresDestruction(Object bean) {
        return !refreshed;
    }

    @Override
    public void postProcessBeforeDestruction(Object bean, String name) {
        if (!refreshed) {
            stop();
        }
    }

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        // A child context's events come here too.
        if (event.getApplicationContext().getAutowireCapableBeanFactory().equals(beans)) {
            refreshed = true;
        }
    }
}
