package io.lockonce.compatibility;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/**
 * What the release left in a store after one case, as {@link FixtureCapture} saw it.
 *
 * @param capturedAt milliseconds since 1970, by which the entries' times are moved to the present
 * @param token the idempotency token that the release issued, if any
 * @param answer what the release's caller got, if the call ended
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Fixture(long capturedAt, String token, Answer answer, List<Entry> entries) {

    static final Path DIRECTORY = Path.of("src/test/resources/release");

    /** A Redis key, a table's row or a ZooKeeper node. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Entry(String name, String type, Long ttlMillis, Map<String, String> fields) {}

    static Map<String, Fixture> read(String file) {
        return JsonMapper.shared().readValue(DIRECTORY.resolve(file + ".json"), new TypeReference<>() {});
    }

    static void write(String file, Map<String, Fixture> fixtures) {
        JsonMapper.shared().writerWithDefaultPrettyPrinter().writeValue(DIRECTORY.resolve(file + ".json"), fixtures);
    }

    /** Puts the entries in the store as if they had just been written, and returns by how many ms they moved. */
    long loadInto(Store store) {
        long shift = System.currentTimeMillis() - capturedAt;
        entries.forEach(entry -> store.put(entry, shift));
        return shift;
    }
}
