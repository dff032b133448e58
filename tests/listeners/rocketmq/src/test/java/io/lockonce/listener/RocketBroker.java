package io.lockonce.listener;

import io.lockonce.test.server.Loopback;
import java.util.List;
import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.common.BrokerConfig;
import org.apache.rocketmq.common.MQVersion;
import org.apache.rocketmq.common.TopicConfig;
import org.apache.rocketmq.common.namesrv.NamesrvConfig;
import org.apache.rocketmq.namesrv.NamesrvController;
import org.apache.rocketmq.remoting.netty.NettyClientConfig;
import org.apache.rocketmq.remoting.netty.NettyServerConfig;
import org.apache.rocketmq.remoting.protocol.RemotingCommand;
import org.apache.rocketmq.store.config.MessageStoreConfig;
import org.apache.rocketmq.store.ha.DefaultHAService;

/** A name server and a broker, for a JVM of their own, since they take long to stop. Retries come after a second. */
public final class RocketBroker {
    private RocketBroker() {}

    /** Takes the name server's port, the data directory, and the topics. */
    public static void main(String[] arguments) throws Exception {
        System.setProperty("user.home", arguments[1]);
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
        MessageStoreConfig store = new MessageStoreConfig();
        store.setMappedFileSizeCommitLog(8 << 20);
        store.setTimerWheelEnable(false);
        store.setMessageDelayLevel("1s ".repeat(18).strip());
        BrokerController broker =
                new BrokerController(settings, onLoopback(Loopback.freePort()), new NettyClientConfig(), store);
        broker.initialize();
        for (String topic : List.of(arguments).subList(2, arguments.length)) {
            broker.getTopicConfigManager().updateTopicConfig(new TopicConfig(topic, 1, 1));
        }
        broker.start();
        // A registration goes nowhere until the broker has probed the name server, and its own next one is 10 s away.
        while (names.getRouteInfoManager().pickupTopicRouteData(arguments[2]) == null) {
            Thread.sleep(100);
            broker.registerBrokerAll(true, false, true);
        }
        System.out.println("ready");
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
