package io.lockonce.listener;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.Assert;
import org.springframework.util.backoff.FixedBackOff;

/** An application that shows no use of Lockonce until a record asks for it. */
class Unaware extends KeptRecordListeners.Listener {
    final List<String> handled = new CopyOnWriteArrayList<>();

    @Autowired
    BeanFactory beans;

    @Bean
    DefaultErrorHandler errors() {
        var handler = new DefaultErrorHandler(
                (record, failure) -> handled.add("dropped " + record.value()), new FixedBackOff(0, 1));
        handler.setRetryListeners((record, failure, attempt) -> handled.add(record.value() + " " + attempt + " "
                + failure.getClass() + " " + failure.getCause().getClass()));
        return handler;
    }

    @KafkaListener(topics = "unaware", groupId = "${group}")
    void on(Integer value) {
        Assert.state(value != 1, "it never works");
    }

    @KafkaListener(topics = "looks-up", groupId = "${group}-looks-up")
    void looksUpATemplate(String account) {
        effects.add("looks-up-tries", account);
        try (LockHandle lock = beans.getBean(LockTemplate.class).acquire(LockRequest.of(account))) {
            effects.add("looks-up", account);
        }
    }
}
