package io.lockonce.listener;

import io.grpc.BindableService;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.lockonce.test.server.Loopback;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.proxy.config.Configuration;
import org.apache.rocketmq.proxy.config.ConfigurationManager;
import org.apache.rocketmq.proxy.grpc.interceptor.ContextInterceptor;
import org.apache.rocketmq.proxy.grpc.interceptor.GlobalExceptionInterceptor;
import org.apache.rocketmq.proxy.grpc.interceptor.HeaderInterceptor;
import org.apache.rocketmq.proxy.grpc.v2.GrpcMessagingApplication;
import org.apache.rocketmq.proxy.processor.DefaultMessagingProcessor;

/** The proxy that version 5's client talks to, in the broker's JVM. Its own launcher listens on every interface. */
final class RocketProxy {
    private static final String SETTINGS = """
            {
              "proxyMode": "local",
              "namesrvAddr": "%s",
              "localServeAddr": "%s",
              "grpcServerPort": %d,
              "useEndpointPortFromRequest": true,
              "grpcClientConsumerMinLongPollingTimeoutMillis": 100,
              "grpcClientConsumerMaxLongPollingTimeoutMillis": 500
            }
            """;

    private RocketProxy() {}

    static void start(BrokerController broker, int port, Path directory) throws Exception {
        Path file = Files.writeString(
                directory.resolve("proxy.json"),
                SETTINGS.formatted(broker.getBrokerConfig().getNamesrvAddr(), Loopback.HOST, port));
        System.setProperty(Configuration.CONFIG_PATH_PROPERTY, file.toString());
        ConfigurationManager.initEnv();
        ConfigurationManager.initConfig();
        DefaultMessagingProcessor processor = DefaultMessagingProcessor.createForLocalMode(broker);
        processor.start();
        GrpcMessagingApplication service = GrpcMessagingApplication.create(processor);
        service.start();
        NettyServerBuilder.forAddress(new InetSocketAddress(Loopback.HOST, port))
                // The compiler sees the client's copy of the service's base class.
                .addService((BindableService) service)
                .intercept(new GlobalExceptionInterceptor())
                .intercept(new ContextInterceptor())
                .intercept(new HeaderInterceptor())
                .build()
                .start();
    }
}
