package io.lockonce.listener;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.listener.faults.BrokerUnderTest;
import io.lockonce.listener.faults.Event;
import java.nio.file.Path;
import java.util.List;
import org.apache.rocketmq.client.exception.OffsetNotFoundException;
import org.apache.rocketmq.client.impl.MQClientAPIImpl;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.common.KeyBuilder;
import org.apache.rocketmq.common.MixAll;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageQueue;
import org.apache.rocketmq.remoting.protocol.header.QueryConsumerOffsetRequestHeader;
import org.apache.rocketmq.remoting.protocol.route.BrokerData;
import org.apache.rocketmq.remoting.protocol.subscription.ExponentialRetryPolicy;
import org.apache.rocketmq.remoting.protocol.subscription.GroupRetryPolicyType;
import org.apache.rocketmq.remoting.protocol.subscription.SubscriptionGroupConfig;

/** The broker's side for both of RocketMQ's clients. Each topic has one queue, and is read by the group of its name. */
abstract class RocketUnderTest implements BrokerUnderTest {
    private static final int TIMEOUT_MILLIS = 30_000;
    private static final int BATCH = 500;

    final RocketServer rocket;
    private final DefaultMQProducer producer = new DefaultMQProducer("faults");
    private final MQClientAPIImpl admin;
    private final BrokerData broker;

    @SuppressWarnings("deprecation") // The producer has no other way to the broker's offsets.
    RocketUnderTest(Path directory, boolean withProxy) throws Exception {
        rocket = new RocketServer(directory, withProxy, DESTINATIONS);
        producer.setNamesrvAddr(rocket.address);
        producer.start();
        admin = producer.getDefaultMQProducerImpl().getMqClientFactory().getMQClientAPIImpl();
        broker = admin.getTopicRouteInfoFromNameServer(PAYMENTS, TIMEOUT_MILLIS)
                .getBrokerDatas()
                .get(0);
        for (String name : DESTINATIONS) {
            // For version 5's client. An early event must outlast the time for which its predecessor can be invisible.
            SubscriptionGroupConfig group = new SubscriptionGroupConfig();
            group.setGroupName(name);
            group.setRetryMaxTimes(59);
            group.getGroupRetryPolicy().setType(GroupRetryPolicyType.EXPONENTIAL);
            group.getGroupRetryPolicy().setExponentialRetryPolicy(new ExponentialRetryPolicy(5_000, 5_000, 1));
            admin.createSubscriptionGroup(broker.selectBrokerAddr(), group, TIMEOUT_MILLIS);
        }
    }

    @Override
    public void send(String topic, List<Event> messages) throws Exception {
        long expected = written(topic) + messages.size();
        for (int from = 0; from < messages.size(); from += BATCH) {
            List<Message> batch = messages.subList(from, Math.min(from + BATCH, messages.size())).stream()
                    .map(event ->
                            new Message(topic, "", event.id(), event.json().getBytes(UTF_8)))
                    .toList();
            producer.send(batch, TIMEOUT_MILLIS);
        }
        // The broker answers before it has put a message in its queue.
        App.eventually().until(() -> written(topic) == expected);
    }

    @Override
    public long remaining() throws Exception {
        long count = 0;
        for (String name : DESTINATIONS) {
            for (String topic : List.of(
                    name,
                    MixAll.getRetryTopic(name),
                    KeyBuilder.buildPopRetryTopicV1(name, name),
                    KeyBuilder.buildPopRetryTopicV2(name, name))) {
                long written = written(topic);
                count += written == 0 ? 0 : written - committed(topic, name);
            }
        }
        return count;
    }

    @Override
    public long deadLetters() throws Exception {
        long count = 0;
        for (String group : DESTINATIONS) {
            count += written(MixAll.getDLQTopic(group));
        }
        return count;
    }

    private long written(String topic) throws Exception {
        MessageQueue queue = new MessageQueue(topic, broker.getBrokerName(), 0);
        return admin.getMaxOffset(broker.selectBrokerAddr(), queue, TIMEOUT_MILLIS);
    }

    private long committed(String topic, String group) throws Exception {
        QueryConsumerOffsetRequestHeader query = new QueryConsumerOffsetRequestHeader();
        query.setTopic(topic);
        query.setConsumerGroup(group);
        query.setQueueId(0);
        try {
            return admin.queryConsumerOffset(broker.selectBrokerAddr(), query, TIMEOUT_MILLIS);
        } catch (OffsetNotFoundException none) {
            return 0;
        }
    }
}
