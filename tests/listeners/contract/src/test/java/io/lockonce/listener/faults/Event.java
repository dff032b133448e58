package io.lockonce.listener.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Map;
import org.springframework.boot.json.BasicJsonParser;

/** A message's body: a payment and its amount, or an order and the state that it has reached. */
public record Event(String id, String value) {

    /** Spring's conversion finds this method, so the listeners need no JSON library on either Spring Boot line. */
    public static Event valueOf(String json) {
        Map<String, Object> fields = new BasicJsonParser().parseMap(json);
        return new Event(String.valueOf(fields.get("id")), String.valueOf(fields.get("value")));
    }

    public static Event read(ByteBuffer body) {
        return valueOf(UTF_8.decode(body).toString());
    }

    public String json() {
        return "{\"id\":\"" + id + "\",\"value\":\"" + value + "\"}";
    }
}
