package io.lockonce.support.messaging;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** An invocation whose lists have one element for each message. */
public record MessageBatch(ProxyMethodInvocation invocation) {
    /** Returns the number of messages. */
    public int size() {
        int[] sizes = Stream.of(invocation.getArguments())
                .filter(List.class::isInstance)
                .mapToInt(list -> ((List<?>) list).size())
                .distinct()
                .toArray();
        if (sizes.length != 1) {
            throw new IllegalStateException(
                    "The lists of a batch must be equally long, but have the lengths " + Arrays.toString(sizes) + ".");
        }
        return sizes[0];
    }

    /** Returns the invocation as it would be if this message had come alone. */
    public ProxyMethodInvocation only(int index) {
        @Nullable Object[] arguments = invocation.getArguments().clone();
        for (int i = 0; i < arguments.length; i++) {
            if (arguments[i] instanceof List<?> list) {
                arguments[i] = new ArrayList<>(list.subList(index, index + 1));
            }
        }
        return (ProxyMethodInvocation) invocation.invocableClone(arguments);
    }
}
