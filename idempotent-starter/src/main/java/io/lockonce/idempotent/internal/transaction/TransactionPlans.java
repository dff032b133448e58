package io.lockonce.idempotent.internal.transaction;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.transaction.TransactionAdvice;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.interceptor.RollbackRuleAttribute;
import org.springframework.transaction.interceptor.RuleBasedTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.util.ClassUtils;

/** Works out which transaction a call runs in. A method's own is read as Spring's advice will read it. */
public final class TransactionPlans {

    private static final Map<Integer, String> WITHOUT_TRANSACTION = Map.of(
            TransactionDefinition.PROPAGATION_NOT_SUPPORTED, "NOT_SUPPORTED",
            TransactionDefinition.PROPAGATION_NEVER, "NEVER");

    private final ConfigurableListableBeanFactory beans;
    private final IsolationRequests isolationRequests;
    private final OpenInViewWarning openInView = new OpenInViewWarning();
    private final Map<PlatformTransactionManager, ManagedDatabase> databases = new ConcurrentHashMap<>();

    /** The transaction advice on each bean class's proxy, which need not come from an advisor that is a bean. */
    private final Map<Class<?>, List<Advisor>> proxied = new ConcurrentHashMap<>();

    private record Declared(TransactionAttribute attribute, TransactionInterceptor advice) {}

    /** Creates it, without asking for any bean. */
    public TransactionPlans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        isolationRequests = new IsolationRequests(beans);
    }

    /** Returns what Spring would call the method's transaction, by which the lock's advice knows it. */
    public static String name(AdvisedMethod method) {
        return ClassUtils.getQualifiedMethodName(method.method(), method.beanClass());
    }

    /** Returns the manager's database. */
    public ManagedDatabase database(PlatformTransactionManager manager) {
        return databases.computeIfAbsent(manager, ManagedDatabase::new);
    }

    /** Returns the plan for work that declares no transaction: the caller's, or else one that Lockonce opens. */
    public TransactionPlan implied(PlatformTransactionManager manager, @Nullable String name) {
        DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
        if (name != null) {
            definition.setName(name);
        }
        ManagedDatabase database = database(manager);
        // Reading the pool's settings takes a connection, of which there may be none to spare during a call.
        var unused = database.pool();
        return new TransactionPlan(database, definition, thrown -> false, isolationRequests);
    }

    /**
     * Returns the method's own transaction, or null.
     *
     * @param written whether Lockonce will write in it
     */
    public @Nullable TransactionPlan declared(
            AdvisedMethod method, Class<? extends Annotation> annotation, boolean written) {
        List<Declared> all = declarations(method);
        if (all.isEmpty()) {
            return null;
        }
        Declared own = all.stream()
                .filter(each ->
                        each.attribute().getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW)
                .findFirst()
                .orElse(all.get(0));
        PlatformTransactionManager manager = manager(own, method.beanClass());
        for (Declared each : all) {
            if (written) {
                requireWritable(method, annotation, each.attribute());
            }
            if (!manager.equals(manager(each, method.beanClass()))) {
                throw method.refuse(
                        annotation,
                        "is advised by several transaction interceptors, whose managers would not commit together.",
                        "Let one of them leave the method out.");
            }
        }
        DefaultTransactionDefinition definition = new DefaultTransactionDefinition(own.attribute());
        if (written && definition.getPropagationBehavior() == TransactionDefinition.PROPAGATION_SUPPORTS) {
            definition.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRED);
        }
        definition.setName(name(method));
        return new TransactionPlan(
                database(manager),
                definition,
                thrown -> all.stream().allMatch(each -> isExempt(each.attribute(), thrown)),
                null);
    }

    /** Notes a method that has {@code transactional = false}, to warn if that will not free its connection. */
    public void noteLeased(AdvisedMethod method) {
        openInView.checkFor(method);
    }

    /** Refuses an asynchronous method's own transaction, which would end without regard to its record. */
    public void requireNone(AdvisedMethod method) {
        for (Declared each : declarations(method)) {
            if (!WITHOUT_TRANSACTION.containsKey(each.attribute().getPropagationBehavior())) {
                throw method.refuse(
                        Idempotent.class,
                        "is asynchronous and has a transaction, which could commit though the call fails, or roll back"
                                + " though it is recorded.",
                        "Move @Transactional to a method that it calls, or use a TransactionalOperator inside it.");
            }
        }
    }

    void noteProxy(AdviceChain chain) {
        proxied.put(chain.beanClass(), chain.advisors());
    }

    /** Returns the manager that the advice will use. */
    TransactionManager manager(TransactionAttribute attribute, TransactionInterceptor advice, Class<?> beanClass) {
        return TransactionAdvice.managerOf(advice, attribute, beanClass, beans);
    }

    private PlatformTransactionManager manager(Declared declared, Class<?> beanClass) {
        return manager(declared.attribute(), declared.advice(), beanClass)
                        instanceof PlatformTransactionManager blocking
                ? blocking
                : beans.getBean(PlatformTransactionManager.class);
    }

    /**
     * Returns the method's transaction attributes. A lazy bean has no proxy yet, so the advisor beans are asked
     * instead.
     */
    private List<Declared> declarations(AdvisedMethod method) {
        List<Advisor> advisors = Objects.requireNonNullElseGet(
                proxied.get(method.beanClass()),
                () -> beans.getBeanProvider(Advisor.class).orderedStream().toList());
        List<Declared> found = new ArrayList<>();
        for (Advisor advisor : advisors) {
            if (advisor.getAdvice() instanceof TransactionInterceptor advice
                    && AdviceChain.applies(advisor, method.method(), method.beanClass())) {
                TransactionAttribute attribute =
                        TransactionAdvice.attributeOf(advice, method.method(), method.beanClass());
                if (attribute != null) {
                    found.add(new Declared(attribute, advice));
                }
            }
        }
        return found;
    }

    private static void requireWritable(
            AdvisedMethod method, Class<? extends Annotation> annotation, TransactionAttribute attribute) {
        String propagation = WITHOUT_TRANSACTION.get(attribute.getPropagationBehavior());
        if (propagation != null || attribute.isReadOnly()) {
            throw method.refuse(
                    annotation,
                    "has a transaction that is " + Objects.requireNonNullElse(propagation, "read-only")
                            + ", which would part the method's writes from Lockonce's.",
                    "Put a plain @Transactional on the method.");
        }
    }

    /**
     * Tells whether to commit despite the exception. Spring commits after any checked exception, which would use the
     * key up, so here a {@code noRollbackFor} rule must name it.
     */
    private static boolean isExempt(TransactionAttribute attribute, Throwable thrown) {
        if (!(attribute instanceof RuleBasedTransactionAttribute ruled)) {
            return (thrown instanceof RuntimeException || thrown instanceof Error) && !attribute.rollbackOn(thrown);
        }
        RuleBasedTransactionAttribute strict = new RuleBasedTransactionAttribute();
        strict.getRollbackRules().addAll(ruled.getRollbackRules());
        strict.getRollbackRules().add(new RollbackRuleAttribute(Throwable.class));
        return !strict.rollbackOn(thrown) && !attribute.rollbackOn(thrown);
    }
}
