package io.lockonce.lock.spring.internal.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.StandardEnvironment;

class BatchKeysTest {

    record Envelope<T>(T payload) {}

    static class Listener {
        @DistributedLock
        public void on(List<String> events, String[] array, Envelope<List<String>> message, String group) {}
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#events[0].account",
                "#p0[0]",
                "#array[0]",
                "#events.get(0)",
                "#events.first",
                "#events[#events.size() - 1]",
                "#events.iterator().next()",
                "#events.^[true].account",
                "#events.![account][0]",
                "#events.subList(0, 1).![account]",
                "#events.![#events[0].account]",
                "@accounts.of(#events)",
                "#group + #message.payload[0]"
            })
    void aKeyThatMayPickAPartSplitsTheBatch(String key) {
        assertThat(splits("key", key)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "'all'",
                "#group.split(':')[0]",
                "#events",
                "#events.![account]",
                "#events.![lines[0].account + #group]",
                "#message.payload.![account]"
            })
    void aKeyThatCoversTheBatchLeavesItWhole(String key) {
        assertThat(splits("key", key)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"#events[0]", "#events.![account]"})
    void aSegmentBelongsToOneMessage(String segment) {
        assertThat(splits("segmentBy", segment)).isTrue();
    }

    private static boolean splits(String attribute, String source) {
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        beans.registerSingleton("environment", new StandardEnvironment());
        AdvisedMethod method = AdvisedMethod.allOf(Listener.class, List.of(DistributedLock.class), beans)
                .get(0);
        return BatchKeys.mayLockOnlyPart(
                method, AnnotationUtils.synthesizeAnnotation(Map.of(attribute, source), DistributedLock.class, null));
    }
}
