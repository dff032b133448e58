package io.lockonce.support.check;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.boot.StarterUsage;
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
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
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
public final class AdviceCheck implements SmartInstantiationAwareBeanPostProcessor, PriorityOrdered, SetupCheck.Step {

    private static final List<String> CONTAINER_CALLBACKS =
            List.of("jakarta.annotation.PostConstruct", "jakarta.annotation.PreDestroy");

    private static final List<String> INJECTION = List.of(
            "org.springframework.beans.factory.annotation.Autowired",
            "jakarta.annotation.Resource",
            "jakarta.inject.Inject");

    private final AnnotationAdvisor advisor;
    private final StarterUsage usage;
    private final ConfigurableListableBeanFactory beans;

    /** The beans that the container has made itself, as opposed to a test's mocks. */
    private final Map<String, Class<?>> created = new ConcurrentHashMap<>();

    /** What factory beans have made, under the factories' names. */
    private final Map<String, Class<?>> products = new ConcurrentHashMap<>();

    private final Set<Class<?>> scanned = ConcurrentHashMap.newKeySet();

    private volatile boolean started;

    /** Creates the check for one advisor. */
    public AdviceCheck(AnnotationAdvisor advisor, StarterUsage usage, ConfigurableListableBeanFactory beans) {
        this.usage = usage;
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
            SetupCheck.attempt(beans, () -> EarlyReferenceCheck.check(name, method, annotationOf(method)));
        }
        return bean;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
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

    @Override
    public void check(SetupProblems problems) {
        started = true;
        SelfCallCheck selfCalls = new SelfCallCheck();
        for (String name : beans.getBeanDefinitionNames()) {
            for (Class<?> type : typesOf(name)) {
                check(name, type, problems);
                if (scanned.add(type)) {
                    problems.attempt(() -> scan(type, selfCalls));
                }
            }
        }
        problems.attempt(selfCalls::requireNone);
        created.forEach(
                (name, type) -> problems.attempt(() -> requireProxy(name, type, () -> beans.getSingleton(name))));
        products.forEach((name, type) -> problems.attempt(
                () -> requireProxy(name, type, () -> beans.isSingleton(name) ? beans.getBean(name) : null)));
    }

    @Override
    public void resume() {
        started = false;
    }

    private void notice(String name, Class<?> type, Map<String, Class<?>> untilStarted) {
        boolean annotated = !advisor.advisedMethods(type).isEmpty();
        if (annotated) {
            usage.markInUse();
        }
        if (!started) {
            untilStarted.put(name, type);
        } else if (annotated || annotationOn(type) != null) {
            SetupCheck.attempt(beans, () -> checkLate(name, type));
        }
    }

    private void checkLate(String name, Class<?> type) {
        SetupProblems problems = new SetupProblems();
        check(name, type, problems);
        if (!scanned.contains(type)) {
            problems.attempt(() -> {
                SelfCallCheck selfCalls = new SelfCallCheck();
                scan(type, selfCalls);
                selfCalls.requireNone();
                scanned.add(type);
            });
        }
        problems.throwIfAny();
    }

    /** Uses the declared type for a bean that does not exist yet: a lazy or scoped one, or a factory's product. */
    private List<Class<?>> typesOf(String name) {
        Class<?> own = created.get(name);
        Class<?> other = products.get(name);
        if (other == null && (beans.containsSingleton(name) ? beans.isFactoryBean(name) : own == null)) {
            other = StarterUsage.declaredType(beans, name);
        }
        return Stream.<Class<?>>concat(Stream.ofNullable(own), Stream.ofNullable(other))
                .toList();
    }

    private void scan(Class<?> type, SelfCallCheck selfCalls) {
        // A setting covers requests to a method, so a call through "this" skips nothing.
        List<AdvisedMethod> annotated = advisor.advisedMethods(type).stream()
                .filter(method -> !method.isImplied())
                .toList();
        selfCalls.add(ClassUtils.getUserClass(type), annotated, advisor.types());
    }

    private void check(String name, Class<?> type, SetupProblems problems) {
        problems.attempt(() -> requireNoneOnClass(type));
        for (AdvisedMethod method : advisor.advisedMethods(type)) {
            problems.attempt(() -> requireReachable(name, method, annotationOf(method)));
            problems.attempt(() -> advisor.interceptorFor(type, method.method()));
        }
    }

    private void requireNoneOnClass(Class<?> type) {
        Class<? extends Annotation> onClass = annotationOn(type);
        if (onClass != null) {
            throw new SetupException(
                    "@" + onClass.getSimpleName() + " is on the class " + type.getName() + ", through a composed"
                            + " annotation, where it has no effect.",
                    "Put it on the methods.");
        }
    }

    private Class<? extends Annotation> annotationOf(AdvisedMethod method) {
        return method.isImplied()
                ? advisor.types().stream()
                        .filter(type -> method.annotation(type).isPresent())
                        .findFirst()
                        .orElseThrow()
                : Objects.requireNonNull(annotationOn(method.declarations().get(0)));
    }

    private @Nullable Class<? extends Annotation> annotationOn(AnnotatedElement element) {
        return advisor.types().stream()
                .filter(type -> AnnotatedElementUtils.hasAnnotation(element, type))
                .findFirst()
                .orElse(null);
    }

    private void requireReachable(String name, AdvisedMethod advised, Class<? extends Annotation> annotation) {
        Method method = advised.method();
        if (AnnotatedElementUtils.hasAnnotation(method, Bean.class)) {
            throw advised.refuse(
                    annotation,
                    "is on a @Bean method, where it would cover the making of the bean and none of its calls.",
                    "Give the bean a class of its own, and put the annotation on that class's method.");
        }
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
                beans.containsBean(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME)
                        ? "A BeanPostProcessor depends on the bean: inject it there with @Lazy."
                        : "Nothing creates proxies: leave spring.aop.auto on, with AopAutoConfiguration.");
    }
}
