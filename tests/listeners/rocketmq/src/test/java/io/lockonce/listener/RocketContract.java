package io.lockonce.listener;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

/** The contract on a RocketMQ broker, for either client. */
abstract class RocketContract extends ListenerContract {
    @TempDir
    static Path directory;

    RocketServer rocket;

    /** Returns how many messages the listener has accepted. The broker would tell that only much later. */
    abstract int accepted(String listener);

    @Override
    void stop() {
        rocket.close();
    }

    @Override
    void send(String listener, String body) throws Exception {
        rocket.send(listener, body);
    }

    @Override
    List<String> deadLetters(String listener) {
        return rocket.deadLetters(listener);
    }

    @Override
    boolean isSettled(String listener) {
        return accepted(listener) + deadLetters(listener).size() == rocket.sent(listener);
    }
}
