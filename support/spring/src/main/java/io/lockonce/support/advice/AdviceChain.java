package io.lockonce.support.advice;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.util.ClassUtils;

/** The advisors of one bean, outermost first, across all of its proxies. Edits take effect on the bean. */
public final class AdviceChain {

    private final List<Advised> proxies;
    private final Class<?> beanClass;

    private AdviceChain(List<Advised> proxies, Class<?> beanClass) {
        this.proxies = proxies;
        this.beanClass = beanClass;
    }

    /** Returns a post-processor that gives the editor each bean that has a proxy, once Spring has made it. */
    public static SmartInstantiationAwareBeanPostProcessor editor(Consumer<AdviceChain> editor) {
        return new Editor(editor);
    }

    /** Returns the bean's class, without any generated subclass. */
    public Class<?> beanClass() {
        return beanClass;
    }

    /** Returns the advisors as they are now. */
    public List<Advisor> advisors() {
        return proxies.stream().flatMap(proxy -> Stream.of(proxy.getAdvisors())).toList();
    }

    /** Tells whether the bean's author has forbidden changes. Every edit then throws. */
    public boolean isFrozen() {
        return proxies.stream().anyMatch(Advised::isFrozen);
    }

    /** Puts an advisor just outside another. */
    public void insertBefore(Advisor existing, Advisor added) {
        Advised proxy = proxyWith(existing);
        proxy.addAdvisor(proxy.indexOf(existing), added);
    }

    /** Puts an advisor just inside another. */
    public void insertAfter(Advisor existing, Advisor added) {
        Advised proxy = proxyWith(existing);
        proxy.addAdvisor(proxy.indexOf(existing) + 1, added);
    }

    /** Moves an advisor to just inside another. */
    public void moveAfter(Advisor existing, Advisor moved) {
        proxyWith(moved).removeAdvisor(moved);
        insertAfter(existing, moved);
    }

    /** Puts an advisor in the place of another. */
    public void replace(Advisor existing, Advisor replacement) {
        // Added first, so that a call which is under way on another thread never finds neither.
        insertAfter(existing, replacement);
        proxyWith(existing).removeAdvisor(existing);
    }

    /** Returns the methods that the advisor applies to. */
    public static Pointcut pointcutOf(Advisor advisor) {
        return advisor instanceof PointcutAdvisor selective ? selective.getPointcut() : Pointcut.TRUE;
    }

    /** Returns the class of the advisor's advice, or of its aspect. */
    public static Class<?> typeOf(Advisor advisor) {
        return advisor.getAdvice() instanceof AbstractAspectJAdvice aspect
                ? aspect.getAspectJAdviceMethod().getDeclaringClass()
                : advisor.getAdvice().getClass();
    }

    /** Tells whether the advisor can apply to this method of this class. */
    public static boolean applies(Advisor advisor, Method method, Class<?> beanClass) {
        Pointcut pointcut = pointcutOf(advisor);
        return pointcut.getClassFilter().matches(beanClass)
                && pointcut.getMethodMatcher().matches(method, beanClass);
    }

    private Advised proxyWith(Advisor advisor) {
        return proxies.stream()
                .filter(proxy -> proxy.indexOf(advisor) >= 0)
                .findFirst()
                .orElseThrow();
    }

    /** It has no order, so it runs after the post-processors that create proxies. */
    private record Editor(Consumer<AdviceChain> editor) implements SmartInstantiationAwareBeanPostProcessor {

        @Override
        public Object getEarlyBeanReference(Object bean, String name) {
            return postProcessAfterInitialization(bean, name);
        }

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            List<Advised> proxies = new ArrayList<>();
            for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(proxy)) {
                if (!proxies.isEmpty() && implementsByAdvice(proxy)) {
                    edit(proxies, layer.getClass());
                    proxies.clear();
                }
                proxies.add(proxy);
            }
            if (!proxies.isEmpty()) {
                edit(proxies, AopProxyUtils.ultimateTargetClass(bean));
            }
            return bean;
        }

        private void edit(List<Advised> proxies, Class<?> beanClass) {
            editor.accept(new AdviceChain(List.copyOf(proxies), ClassUtils.getUserClass(beanClass)));
        }

        /** Tells whether the proxy has no real target, as for a repository or an HTTP client. It is then the bean. */
        private static boolean implementsByAdvice(Advised proxy) {
            Class<?>[] interfaces = proxy.getProxiedInterfaces();
            Class<?> target = proxy.getTargetClass();
            return AopUtils.isJdkDynamicProxy(proxy)
                    && interfaces.length > 0
                    && (target == null || !interfaces[0].isAssignableFrom(target));
        }
    }
}
