package io.lockonce.support.check;

import io.lockonce.support.boot.OwnBeans;
import io.lockonce.support.boot.StarterUsage;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/**
 * Makes Lockonce's beans lazy, so that an application which does not use it never reads its settings, and defines the
 * {@link SetupCheck}. Each starter imports this bean.
 */
public final class SetupRegistrar implements BeanDefinitionRegistryPostProcessor, EnvironmentAware {

    private boolean wantsJdkProxies;

    /** Creates it. */
    public SetupRegistrar() {}

    @Override
    public void setEnvironment(Environment environment) {
        wantsJdkProxies = !"false".equalsIgnoreCase(environment.getProperty("spring.aop.auto"))
                && "false".equalsIgnoreCase(environment.getProperty("spring.aop.proxy-target-class"));
    }

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        if (wantsJdkProxies) {
            // Without AspectJ, Spring Boot sets up a proxy creator only for class proxies.
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
        // Defined last, it runs after the callbacks in which Spring creates listener containers, and sees their faults.
        if (!registry.containsBeanDefinition(SetupCheck.BEAN)) {
            RootBeanDefinition check = new RootBeanDefinition(SetupCheck.class);
            check.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
            check.setLazyInit(false);
            registry.registerBeanDefinition(SetupCheck.BEAN, check);
        }
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        for (String name : beans.getBeanDefinitionNames()) {
            if (OwnBeans.contains(beans, name)) {
                // Spring calls a SmartInitializingSingleton only if it exists. Other callbacks create their bean.
                Class<?> type = StarterUsage.declaredType(beans, name);
                if (type != null && !SmartInitializingSingleton.class.isAssignableFrom(type)) {
                    beans.getBeanDefinition(name).setLazyInit(true);
                }
            }
        }
    }
}
