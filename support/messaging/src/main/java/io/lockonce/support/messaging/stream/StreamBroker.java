package io.lockonce.support.messaging.stream;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.messaging.Broker;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cloud.function.context.FunctionCatalog;
import org.springframework.cloud.function.context.catalog.SimpleFunctionRegistry.FunctionInvocationWrapper;
import org.springframework.cloud.function.context.config.MessageConverterHelper;
import org.springframework.cloud.function.context.config.RoutingFunction;
import org.springframework.cloud.stream.function.BindableFunctionProxyFactory;
import org.springframework.messaging.Message;
import org.springframework.util.ClassUtils;

/** Recognises the functions that an input binding calls. */
final class StreamBroker implements Broker, MessageConverterHelper {

    private static final String BINDING_REGISTRAR = "functionBindingRegistrar";
    private static final Map<Class<?>, String> FUNCTIONAL_METHODS = Map.of(
            Consumer.class, "accept", BiConsumer.class, "accept", Function.class, "apply", BiFunction.class, "apply");

    private final ListableBeanFactory beans;
    private final StreamProperties properties;
    private final Map<String, InputBinding> bindings = new ConcurrentHashMap<>();

    StreamBroker(ListableBeanFactory beans, StreamProperties properties) {
        this.beans = beans;
        this.properties = properties;
    }

    @Override
    public Optional<Listener> recognise(ListenerMethod method) {
        if (!isFunctional(method.advised())) {
            return Optional.empty();
        }
        // The bindings are not declared yet if another bean calls the function while that bean is being made.
        if (beans.containsBean(BINDING_REGISTRAR)) {
            beans.getBean(BINDING_REGISTRAR);
        }
        List<InputBinding> callers = new ArrayList<>();
        for (BindableFunctionProxyFactory bound :
                beans.getBeansOfType(BindableFunctionProxyFactory.class).values()) {
            String definition = bound.getFunctionDefinition();
            if (definition == null || bound.getInputs().isEmpty() || !includes(definition, method.advised())) {
                continue;
            }
            FunctionInvocationWrapper function =
                    beans.getBean(FunctionCatalog.class).lookup(definition);
            if (function != null && (function.isInputTypePublisher() || function.isOutputTypePublisher())) {
                throw method.refuse(
                        "is bound as a reactive function, whose messages are acknowledged before they take effect.",
                        "Make it a Consumer or Function of one message, and compose it with no reactive function.");
            }
            for (String name : bound.getInputs()) {
                InputBinding binding = bindings.computeIfAbsent(
                        name, first -> new InputBinding(name, beans, properties, !isOneFunction(definition)));
                binding.check(method);
                callers.add(binding);
            }
        }
        return callers.isEmpty() ? Optional.empty() : Optional.of(new StreamFunction(callers));
    }

    private boolean isOneFunction(String definition) {
        return beans.containsBean(definition) && !(beans.getBean(definition) instanceof RoutingFunction);
    }

    /** Spring would leave a message that cannot be converted out of its batch, and acknowledge it with the rest. */
    @Override
    public boolean shouldFailIfCantConvert(Message<?> message) {
        return properties.requireDeadLetters()
                && message.getPayload() instanceof Iterable
                && RetryingChannel.current() != null;
    }

    private static boolean isFunctional(AdvisedMethod method) {
        return FUNCTIONAL_METHODS.entrySet().stream()
                .anyMatch(each -> each.getKey().isAssignableFrom(method.beanClass())
                        && each.getValue().equals(method.method().getName()));
    }

    /** A definition names one bean or a chain of them. The router can call any function. */
    private boolean includes(String definition, AdvisedMethod method) {
        return Stream.of(definition.split("[|,]", -1))
                .map(String::strip)
                .filter(beans::containsBean)
                .map(beans::getBean)
                .anyMatch(bean -> bean instanceof RoutingFunction
                        || ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean)) == method.beanClass());
    }
}
