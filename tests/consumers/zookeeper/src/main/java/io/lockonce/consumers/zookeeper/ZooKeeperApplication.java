package io.lockonce.consumers.zookeeper;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication(proxyBeanMethods = false)
class ZooKeeperApplication {

    public static void main(String[] args) {
        SpringApplication.run(ZooKeeperApplication.class, args);
    }
}
