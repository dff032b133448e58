package io.lockonce.support.check;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.selfcall.SelfCallCheck;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** Fails start-up for an annotation that its advisor cannot read, or that a proxy would silently ignore. */
public final class AdviceCheck
        implements SmartInstantiationAwareBeanPostProcessor, PriorityOrdered, SmartInitializingSingleton {

    private static final List<String> CONTAINER_CALLBACKS =
            List.of("jakarta.annotation.PostConstruct", "jakarta.annotation.PreDestroy");

    private static final List<String> INJECTION = List.of(
            "org.springframework.beans.factory.annotation.Autowired",
            "jakarta.annotation.Resource",
            "jakarta.inject.Inject");

    private final AnnotationAdvisor advisor;
    private final ConfigurableListableBeanFactory beans;

    /** The beans that the container has made itself, as opposed to a test's mocks. */
    private final Map<String, Class<?>> created = new ConcurrentHashMap<>();

    /** What factory beans have made, under the factories' names. */
    private final Map<String, Class<?>> products = new ConcurrentHashMap<>();

    private final Set<Class<?>> scanned = ConcurrentHashMap.newKeySet();

    private volatile boolean started;

    /** Creates the check for one advisor. */
    public AdviceCheck(AnnotationAdvisor advisor, ConfigurableListableBeanFactory beans) {
        this.advisor = advisor;
        this.beans = beans;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        for (AdvisedMethod method : advisor.advisedMethods(bean.getClass())) {
            EarlyReferenceCheck.check(name, method, annotationOf(method));
        }
        return bean;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        // Check now: later, the @Bean method would already have run with its advice.
        requireNoBeanMethod(bean.getClass());
        notice(name, bean.getClass(), created);
        return bean;
    }

    /**
     * Spring calls only this callback for a FactoryBean's product. Scoped proxies are skipped: their target is advised.
     */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof FactoryBean || bean instanceof AopInfrastructureBean)
                && !advisor.advisedMethods(bean.getClass()).isEmpty()
                && beans.containsBeanDefinition(name)
                && beans.isFactoryBean(name)) {
            notice(name, bean.getClass(), products);
        }
        return bean;
    }

    /** Runs the checks of both starters together, so that one failure lists every call through {@code this}. */
    @Override
    public void afterSingletonsInstantiated() {
        SelfCallCheck selfCalls = new SelfCallCheck();
        checkAll(selfCalls);
        beans.getBeansOfType(AdviceCheck.class, false, false).values().forEach(each -> each.checkAll(selfCalls));
        selfCalls.requireNone();
    }

    private void notice(String name, Class<?> type, Map<String, Class<?>> untilStarted) {
        if (!started) {
            untilStarted.put(name, type);
            return;
        }
        check(name, type);
        if (!scanned.contains(type)) {
            SelfCallCheck selfCalls = new SelfCallCheck();
            scan(type, selfCalls);
            selfCalls.requireNone();
            scanned.add(type);
        }
    }

    private void checkAll(SelfCallCheck selfCalls) {
        if (started) {
            return;
        }
        started = true;
        for (String name : beans.getBeanDefinitionNames()) {
            for (Class<?> type : typesOf(name)) {
                check(name, type);
                if (scanned.add(type)) {
                    scan(type, selfCalls);
                }
            }
        }
        created.forEach((name, type) -> requireProxy(name, type, () -> beans.getSingleton(name)));
        products.forEach(
                (name, type) -> requireProxy(name, type, () -> beans.isSingleton(name) ? beans.getBean(name) : null));
        created.clear();
        products.clear();
    }

    /** Uses the declared type for a bean that does not exist yet: a lazy or scoped one, or a factory's product. */
    private List<Class<?>> typesOf(String name) {
        Class<?> own = created.get(name);
        Class<?> other = products.get(name);
        if (other == null && (beans.containsSingleton(name) ? beans.isFactoryBean(name) : own == null)) {
            other = beans.getType(name, false);
        }
        return Stream.<Class<?>>concat(Stream.ofNullable(own), Stream.ofNullable(other))
                .toList();
    }

    private void scan(Class<?> type, SelfCallCheck selfCalls) {
        selfCalls.add(ClassUtils.getUserClass(type), advisor.advisedMethods(type), advisor.types());
    }

    private void requireNoBeanMethod(Class<?> type) {
        for (AdvisedMethod method : advisor.advisedMethods(type)) {
            if (AnnotatedElementUtils.hasAnnotation(method.method(), Bean.class)) {
                throw method.refuse(
                        annotationOf(method),
                        "is on a @Bean method, where it would cover the making of the bean and none of its calls.",
                        "Give the bean a class of its own, and put the annotation on that class's method.");
            }
        }
    }

    private void check(String name, Class<?> type) {
        Class<? extends Annotation> onClass = annotationOn(type);
        if (onClass != null) {
            throw new SetupException(
                    "@" + onClass.getSimpleName() + " is on the class " + type.getName() + ", through a composed"
                            + " annotation, where it has no effect.",
                    "Put it on the methods.");
        }
        for (AdvisedMethod method : advisor.advisedMethods(type)) {
            requireReachable(name, method, annotationOf(method));
            advisor.interceptorFor(type, method.method());
        }
    }

    private Class<? extends Annotation> annotationOf(AdvisedMethod method) {
        return Objects.requireNonNull(annotationOn(method.declarations().get(0)));
    }

    private @Nullable Class<? extends Annotation> annotationOn(AnnotatedElement element) {
        return advisor.types().stream()
                .filter(type -> AnnotatedElementUtils.hasAnnotation(element, type))
                .findFirst()
                .orElse(null);
    }

    private void requireReachable(String name, AdvisedMethod advised, Class<? extends Annotation> annotation) {
        Method method = advised.method();
        int modifiers = method.getModifiers();
        int hiding = modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        boolean inOtherPackage = (modifiers & (Modifier.PUBLIC | Modifier.PROTECTED)) == 0
                && !method.getDeclaringClass()
                        .getPackageName()
                        .equals(advised.beanClass().getPackageName());
        if (hiding != 0 || inOtherPackage) {
            String why = hiding != 0 ? Modifier.toString(hiding) : "package-private in another package";
            throw advised.refuse(
                    annotation,
                    "would be ignored, because a proxy cannot intercept a method that is " + why + ".",
                    "Make it a public method that can be overridden, and call it on the bean.");
        }
        if ((method.getParameterCount() == 0 && isContainerCallback(name, advised))
                || INJECTION.stream().anyMatch(MergedAnnotations.from(method)::isPresent)) {
            throw advised.refuse(
                    annotation,
                    "would be ignored, because Spring calls life-cycle methods without their proxy.",
                    "Use an ApplicationRunner or an @EventListener.");
        }
    }

    private boolean isContainerCallback(String beanName, AdvisedMethod advised) {
        String name = advised.method().getName();
        return (name.equals("afterPropertiesSet") && InitializingBean.class.isAssignableFrom(advised.beanClass()))
                || (name.equals("destroy") && DisposableBean.class.isAssignableFrom(advised.beanClass()))
                || CONTAINER_CALLBACKS.stream().anyMatch(MergedAnnotations.from(advised.method())::isPresent)
                || (beans.containsBeanDefinition(beanName)
                        && beans.getMergedBeanDefinition(beanName) instanceof AbstractBeanDefinition definition
                        && (ObjectUtils.containsElement(definition.getInitMethodNames(), name)
                                || ObjectUtils.containsElement(definition.getDestroyMethodNames(), name)));
    }

    private void requireProxy(String name, Class<?> type, Supplier<@Nullable Object> finished) {
        List<AdvisedMethod> methods = advisor.advisedMethods(type);
        Object bean = methods.isEmpty() ? null : finished.get();
        if (bean == null) {
            return;
        }
        for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(proxy)) {
            if (proxy.indexOf(advisor) >= 0) {
                return;
            }
        }
        AdvisedMethod first = methods.get(0);
        throw first.refuse(
                annotationOf(first),
                "would be ignored, because the bean '" + name + "' has not been given its proxy.",
                "If a BeanPostProcessor depends on the bean, inject it there with @Lazy. Leave"
                        + " spring.aop.auto on.");
    }
}
