package io.lockonce.listener;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import jakarta.jms.JMSException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.transaction.annotation.Transactional;

/** The contract, with Boot's own container, whose session is transacted. */
class JmsTest extends ListenerContract {
    @TempDir
    static Path directory;

    private Artemis artemis;

    /** Nested, so that one broker serves both. */
    @Nested
    class OwnCases extends JmsCases {
        OwnCases() {
            super(JmsTest.this.artemis);
        }
    }

    static class Listeners {
        @Autowired
        Effects effects;

        @JmsListener(destination = IDEMPOTENT)
        @Idempotent(name = IDEMPOTENT, key = KEY)
        @Transactional
        void idempotent(String body) {
            effects.work(IDEMPOTENT, body);
        }

        @JmsListener(destination = TRANSITION)
        @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
        @Transactional
        void transition(String body) {
            effects.work(TRANSITION, body);
        }

        @JmsListener(destination = LOCKED)
        @DistributedLock(name = LOCKED, key = KEY)
        @Transactional
        void locked(String body) {
            effects.work(LOCKED, body);
        }

        @JmsListener(destination = CHANGING)
        @Idempotent(name = CHANGING, key = "new String(#bytes).split(':')[0]")
        @Transactional
        void changing(byte[] bytes) {
            String body = new String(bytes, UTF_8);
            Arrays.fill(bytes, (byte) '?');
            effects.work(CHANGING, body);
        }
    }

    @Override
    App start(String database, List<String> settings) throws Exception {
        artemis = new Artemis(directory);
        return new App(database, Artemis.settings(settings.toArray(String[]::new)), Listeners.class);
    }

    @Override
    void stop() throws Exception {
        if (artemis != null) {
            artemis.close();
        }
    }

    @Override
    void send(String listener, String body) {
        JmsCases.Body kind = listener.equals(CHANGING) ? JmsCases.Body.BYTES : JmsCases.Body.TEXT;
        artemis.send(listener, body, session -> kind.of(body, session));
    }

    @Override
    List<String> deadLetters(String listener) throws JMSException {
        return artemis.deadLetters(listener);
    }

    @Override
    boolean isSettled(String listener) {
        return artemis.messagesIn(listener) == 0;
    }

    @Override
    void callIdempotentListener(String body) {
        app.context.getBean(Listeners.class).idempotent(body);
    }
}
