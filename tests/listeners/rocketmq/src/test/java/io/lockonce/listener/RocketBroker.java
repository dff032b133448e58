package io.lockonce.listener;

import io.lockonce.test.server.Loopback;
import java.nio.file.Path;
import java.util.List;
import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.common.BrokerConfig;
import org.apache.rocketmq.common.MQVersion;
import org.apache.rocketmq.common.MixAll;
import org.apache.rocketmq.common.TopicConfig;
import org.apache.rocketmq.common.namesrv.NamesrvConfig;
import org.apache.rocketmq.namesrv.NamesrvController;
import org.apache.rocketmq.remoting.netty.NettyClientConfig;
import org.apache.rocketmq.remoting.netty.NettyServerConfig;
import org.apache.rocketmq.remoting.protocol.RemotingCommand;
import org.apache.rocketmq.remoting.protocol.subscription.ExponentialRetryPolicy;
import org.apache.rocketmq.remoting.protocol.subscription.GroupRetryPolicyType;
import org.apache.rocketmq.remoting.protocol.subscription.SubscriptionGroupConfig;
import org.apache.rocketmq.store.config.MessageStoreConfig;
import org.apache.rocketmq.store.ha.DefaultHAService;

/** A name server, a broker and a proxy, for a JVM of their own, since they take long to stop. */
public final class RocketBroker {
    /** The one delay level at which a retry does not come at once. */
    static final int ONE_SECOND = 1;

    private RocketBroker() {}

    /** Takes the name server's port, the proxy's or 0, the data directory, and names for topics and groups. */
    public static void main(String[] arguments) throws Exception {
        int proxyPort = Integer.parseInt(arguments[1]);
        List<String> subscriptions = List.of(arguments).subList(3, arguments.length);
        System.setProperty("user.home", arguments[2]);
        System.setProperty(RemotingCommand.REMOTING_VERSION_KEY, String.valueOf(MQVersion.CURRENT_VERSION));
        NamesrvController names =
                new NamesrvController(new NamesrvConfig(), onLoopback(Integer.parseInt(arguments[0])));
        names.initialize();
        names.start();

        BrokerConfig settings = new BrokerConfig();
        settings.setBrokerName("broker");
        settings.setBrokerIP1(Loopback.HOST);
        settings.setBrokerIP2(Loopback.HOST);
        settings.setNamesrvAddr(Loopback.HOST + ":" + arguments[0]);
        // Version 5's retries then come soon.
        settings.setPopConsumerKVServiceEnable(proxyPort != 0);
        settings.setPopConsumerKVServiceInit(proxyPort != 0);
        MessageStoreConfig store = new MessageStoreConfig();
        store.setMappedFileSizeCommitLog(8 << 20);
        store.setTimerWheelEnable(proxyPort != 0);
        store.setMessageDelayLevel("1s" + " 0s".repeat(17));
        BrokerController broker =
                new BrokerController(settings, onLoopback(Loopback.freePort()), new NettyClientConfig(), store);
        broker.initialize();
        subscriptions.forEach(name -> subscribe(broker, name));
        broker.start();
        // A registration goes nowhere until the broker has probed the name server, and its own next one is 10 s away.
        while (names.getRouteInfoManager().pickupTopicRouteData(subscriptions.get(0)) == null) {
            Thread.sleep(100);
            broker.registerBrokerAll(true, false, true);
        }
        if (proxyPort != 0) {
            RocketProxy.start(broker, proxyPort, Path.of(arguments[2]));
        }
        System.out.println("ready");
    }

    /** Creates all of a group's topics now, since a client is slow to learn of a new one. */
    private static void subscribe(BrokerController broker, String name) {
        for (String topic : List.of(name, MixAll.getRetryTopic(name), MixAll.getDLQTopic(name))) {
            broker.getTopicConfigManager().updateTopicConfig(new TopicConfig(topic, 1, 1));
        }
        SubscriptionGroupConfig group = new SubscriptionGroupConfig();
        group.setGroupName(name);
        // Only version 5's client takes these from the broker.
        group.setRetryMaxTimes(ListenerContract.DELIVERIES - 1);
        long pause = name.equals(ListenerContract.TRANSITION) ? 400 : 100;
        group.getGroupRetryPolicy().setType(GroupRetryPolicyType.EXPONENTIAL);
        group.getGroupRetryPolicy().setExponentialRetryPolicy(new ExponentialRetryPolicy(pause, pause, 1));
        broker.getSubscriptionGroupManager().updateSubscriptionGroupConfig(group);
    }

    private static NettyServerConfig onLoopback(int port) {
        NettyServerConfig server = new NettyServerConfig();
        server.setBindAddress(Loopback.HOST);
        server.setListenPort(port);
        return server;
    }

    /** Replication would listen on every interface. */
    public static final class NoReplication extends DefaultHAService {
        @Override
        public void start() {}
    }
}
