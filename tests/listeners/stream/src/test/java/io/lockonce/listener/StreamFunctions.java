package io.lockonce.listener;

import static io.lockonce.listener.ListenerContract.IDEMPOTENT;
import static io.lockonce.listener.ListenerContract.KEY;
import static io.lockonce.listener.ListenerContract.LOCKED;
import static io.lockonce.listener.ListenerContract.TRANSITION;
import static io.lockonce.listener.ListenerContract.VALUE;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Deserializer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.messaging.Message;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;

/** Annotated functions. Each leaves its effects under its bean's name. */
final class StreamFunctions {
    private StreamFunctions() {}

    static void failAsInAnOutage() {
        throw new CannotGetJdbcConnectionException("the database is down", new SQLException("refused", "08001"));
    }

    abstract static class Base {
        @Autowired
        Effects effects;
    }

    @Component(IDEMPOTENT)
    static class Once extends Base implements Consumer<String> {
        @Override
        @Idempotent(name = IDEMPOTENT, key = KEY)
        @Transactional
        public void accept(String body) {
            effects.work(IDEMPOTENT, body);
        }
    }

    @Component(TRANSITION)
    static class Transition extends Base implements Consumer<String> {
        @Override
        @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
        @Transactional
        public void accept(String body) {
            effects.work(TRANSITION, body);
        }
    }

    @Component("decodedTransition")
    static class DecodedTransition extends Base implements Consumer<StringBuilder> {
        @Override
        @IdempotentTransition(machine = "order", id = "'1'", to = "#step.toString().replace('ship', 'shipped')")
        public void accept(StringBuilder step) {
            effects.work("decoded", step.toString());
        }
    }

    /** Leaves what its headers say as its effect. */
    @Component("routed")
    static class Routed extends Base implements Consumer<Message<String>> {
        @Override
        @IdempotentTransition(
                machine = "order",
                id = "#message.payload",
                to = "#message.headers['amqp_receivedRoutingKey']")
        public void accept(Message<String> message) {
            Map<String, Object> headers = message.getHeaders();
            Assert.state(headers.keySet().stream().noneMatch(name -> name.startsWith("lockonce")), "a copy shows");
            effects.work("routed", headers.get("amqp_receivedRoutingKey") + " " + headers.get("amqp_receivedExchange"));
        }
    }

    @Component(LOCKED)
    static class Locked extends Base implements Consumer<String> {
        @Override
        @DistributedLock(name = LOCKED, key = KEY)
        @Transactional
        public void accept(String body) {
            effects.work(LOCKED, body);
        }
    }

    /** The lock of {@link Locked}, for a binding with other settings. */
    @Component("bare")
    static class Bare extends Base implements Consumer<String> {
        @Override
        @DistributedLock(name = LOCKED, key = KEY)
        @Transactional
        public void accept(String body) {
            effects.work("bare", body);
        }
    }

    /** Overwrites the very array that the binder has received. */
    @Component("changing")
    static class Changing extends Base implements Consumer<byte[]> {
        @Override
        @Idempotent(name = "changing", key = "new String(#body)")
        @Transactional
        public void accept(byte[] body) {
            String text = new String(body, StandardCharsets.UTF_8);
            Arrays.fill(body, (byte) 'x');
            effects.work("changing", text);
        }
    }

    /** Changes what {@link Decoder} has made. */
    @Component("decoded")
    static class Decoded extends Base implements Consumer<StringBuilder> {
        @Override
        @Idempotent(name = "decoded", key = "#body.toString()")
        @Transactional
        public void accept(StringBuilder body) {
            String text = body.toString();
            body.append(" changed");
            effects.work("decoded", text);
        }
    }

    public static class Decoder implements Deserializer<StringBuilder> {
        @Override
        public StringBuilder deserialize(String topic, byte[] data) {
            Assert.isTrue(data.length == 4, "it is not readable");
            return new StringBuilder(new String(data, StandardCharsets.UTF_8));
        }
    }

    @Component("payments")
    static class LockedPayments extends Base implements Consumer<List<Payment>> {
        @Override
        @DistributedLock(name = LOCKED, key = "'payments'")
        public void accept(List<Payment> payments) {}
    }

    @Component("payment")
    static class LockedPayment extends Base implements Consumer<Payment> {
        @Override
        @DistributedLock(name = LOCKED, key = "#payment.id")
        public void accept(Payment payment) {}
    }

    record Payment(String id, int amount) {}

    @Component("envelope")
    static class Envelope extends Base implements Consumer<Message<Payment>> {
        @Override
        @Idempotent(name = "envelope", key = "#message.payload.id")
        public void accept(Message<Payment> message) {
            effects.work("envelope", message.getPayload().id());
        }
    }

    /** Spring binds this kind of function only if a bean method declares its type. */
    static class Declared {
        @Bean
        BiConsumer<Payment, Map<String, Object>> headers() {
            return new Headers();
        }
    }

    static class Headers extends Base implements BiConsumer<Payment, Map<String, Object>> {
        @Override
        @Idempotent(name = "headers", key = "#payment.id")
        public void accept(Payment payment, Map<String, Object> headers) {
            effects.work("headers", payment.id());
        }
    }

    @Component("receipt")
    static class Receipt extends Base implements Function<Payment, String> {
        @Override
        @Idempotent(name = "receipt", key = "#payment.id")
        public String apply(Payment payment) {
            return "receipt " + effects.add("receipt", payment.id());
        }
    }

    @Component("batch")
    static class LockedBatch extends Base implements Consumer<List<String>> {
        @Override
        @DistributedLock(name = LOCKED, key = "'batch'")
        public void accept(List<String> bodies) {
            bodies.forEach(body -> effects.work("batch", body));
        }
    }

    /** No binding calls it, so it needs no dead letters. */
    @Component("unbound")
    static class Unbound extends Base implements Consumer<String> {
        @Override
        @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
        public void accept(String body) {}
    }

    @Component("plain")
    static class Plain extends Base implements Consumer<String> {
        @Override
        public void accept(String body) {
            effects.work("plain", body);
        }
    }

    @Component("reactive")
    static class Reactive implements Consumer<Flux<String>> {
        @Override
        @DistributedLock(name = "reactive")
        public void accept(Flux<String> bodies) {}
    }
}
